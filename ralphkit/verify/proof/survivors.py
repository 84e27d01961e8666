"""Finds the lines at which surviving mutants stand once their change has landed on top of other changes."""

from collections.abc import Iterable, Iterator
from difflib import Match, SequenceMatcher
from functools import cache

from msgspec.structs import replace

from ralphkit.events import Survivor
from ralphkit.system.git.repository import Change, Repository


def survivors_after(repository: Repository, since: Change, survivors: Iterable[Survivor]) -> Iterator[Survivor]:
    """Yield each survivor with its line renumbered for `since`, which leads from the tested tree to the landed one."""

    @cache
    def kept_blocks_of(path: str) -> list[Match]:
        for edit in repository.edits(since, renames=False):
            if edit.path == path and edit.old_blob and edit.blob:
                old, new = (text.split("\n") for text in repository.texts_of(edit))
                return SequenceMatcher(None, old, new).get_matching_blocks()
        return []

    for survivor in survivors:
        shifts = (it.b - it.a for it in kept_blocks_of(survivor.path) if it.a < survivor.line <= it.a + it.size)
        yield replace(survivor, line=survivor.line + next(shifts, 0))
