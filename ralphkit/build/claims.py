"""Keeps items that would work on the same files from being built at the same time."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice

from ralphkit.build.branch_checks import is_repair
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan

# This claim clashes with every item. A claim on `.` would miss the items that name no paths.
_EXCLUSIVE = "\0"
_LOOK_AHEAD = 500


class Claims:
    """Tracks which paths the items that are being built have claimed."""

    def __init__(self) -> None:
        # Both map item ids to paths: those that are claimed now, and those where an earlier change has clashed.
        self._taken: dict[str, list[str]] = {}
        self._past_clashes: dict[str, list[str]] = {}

    def free(self, plan: Plan, ready: Iterable[Item]) -> Iterator[Item]:
        """Yield the ready items that clash with no claim. No later item may take the paths of one that has to wait."""
        held = list(self._taken.values())
        for item in islice((item for item in ready if item.id not in self._taken), _LOOK_AHEAD):
            wanted = self._paths_of(plan, item)
            if not any(_clash(wanted, other) for other in held):
                yield item
            elif wanted not in held:
                held.append(wanted)

    def take(self, plan: Plan, item: Item) -> None:
        self._taken[item.id] = self._paths_of(plan, item)

    def release(self, item: Item, clashed_with: Sequence[str]) -> None:
        """Drop the item's claim, and remember the files that its change has clashed on.

        The item claims those files too from then on. After a second clash, it is built alone.
        """
        del self._taken[item.id]
        if clashed_with:
            self._past_clashes[item.id] = [_EXCLUSIVE] if item.id in self._past_clashes else list(clashed_with)

    def _paths_of(self, plan: Plan, item: Item) -> list[str]:
        named = [posixpath.normpath(path.lstrip("/") or ".") for path in plan.inherited(item, "paths")]
        # No other change could pass before a repair has landed.
        return [*named, *self._past_clashes.get(item.id, ()), *[_EXCLUSIVE] * is_repair(item)]


def _clash(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    return _EXCLUSIVE in (*ours, *theirs) or any(_overlap(one, other) for one in ours for other in theirs)


def _overlap(one: str, other: str) -> bool:
    """Say whether two paths or globs may cover the same file. A folder covers all that is in it."""
    for ours, theirs in zip(one.split("/"), other.split("/"), strict=False):
        if {".", "**"} & {ours, theirs}:
            return True
        are_both_patterns = all(re.search(r"[*?]", part) for part in (ours, theirs))
        if not (ours == theirs or are_both_patterns or fnmatchcase(ours, theirs) or fnmatchcase(theirs, ours)):
            return False
    return True
