"""Reads what a change does to one file, as lines with their numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import SUBMODULE_MODE, Edit

_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_MOST_LINES = 2_000


@dataclass(frozen=True)
class DiffLine:
    # The kind is added, removed, same, or hunk for the heading of a run of lines.
    kind: str
    text: str
    # These are its numbers in the old and the new file, from 1.
    old: int | None = None
    new: int | None = None


@dataclass(frozen=True)
class FileDiff:
    lines: list[DiffLine]
    # This many lines follow those, and are left out.
    left_out: int
    # This says what the lines do not show, such as a new mode.
    note: str
    # These are the file's whole texts, before and after. They are empty if no line is shown.
    old_text: str
    new_text: str


@lru_cache
def diff_of_file(repository: Repository, change: Change, edit: Edit) -> FileDiff:
    """Read an edit's lines. The change must be given by hashes: the result is kept, as a page asks for it often."""
    patch = repository.patch_of_file(change, edit).decode(errors="replace")
    all_lines = _numbered(patch)
    lines, is_binary = list(islice(all_lines, _MOST_LINES)), "\nBinary files " in patch
    has_new_mode = edit.old_blob and edit.blob and edit.old_mode != edit.mode
    notes = ["It is a binary file."] * is_binary + [f"Its mode is now {edit.mode}."] * bool(has_new_mode)
    is_text = lines and SUBMODULE_MODE not in (edit.old_mode, edit.mode)
    old, new = repository.texts_of(edit) if is_text else ("", "")
    return FileDiff(lines, sum(1 for _ in all_lines), " ".join(notes), old, new)


def _numbered(patch: str) -> Iterator[DiffLine]:
    old, new, is_in_a_hunk = 0, 0, False
    for line in patch.split("\n"):
        if hunk := _HUNK.match(line):
            old, new, is_in_a_hunk = int(hunk[1]), int(hunk[2]), True
            yield DiffLine("hunk", line)
        elif line.startswith("diff --git"):
            is_in_a_hunk = False
        elif is_in_a_hunk and (kind := _KINDS.get(line[:1])):
            text = line[1:].removesuffix("\r")
            yield DiffLine(kind, text, None if kind == "added" else old, None if kind == "removed" else new)
            old, new = old + (kind != "added"), new + (kind != "removed")
