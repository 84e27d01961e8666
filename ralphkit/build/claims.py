"""Keeping apart the items that would work on the same files."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice

from ralphkit.build.branch_checks import is_repair
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan

# Unlike `.`, it keeps off the items that name no paths too.
_ALONE = "\0"
_LOOK_AHEAD = 500


class Claims:
    def __init__(self) -> None:
        self._taken: dict[str, list[str]] = {}
        self._learned: dict[str, list[str]] = {}

    def free(self, plan: Plan, ready: Iterable[Item]) -> Iterator[Item]:
        """An item that has to wait keeps its place, so no later one takes its paths first."""
        held = list(self._taken.values())
        for item in islice((item for item in ready if item.id not in self._taken), _LOOK_AHEAD):
            wanted = self._of(plan, item)
            if not any(_clash(wanted, other) for other in held):
                yield item
            elif wanted not in held:
                held.append(wanted)

    def take(self, plan: Plan, item: Item) -> None:
        self._taken[item.id] = self._of(plan, item)

    def release(self, item: Item, clashed_with: Sequence[str]) -> None:
        """A change that has clashed shows where its item works. After a second, the item is built alone."""
        del self._taken[item.id]
        if clashed_with:
            self._learned[item.id] = [_ALONE] if item.id in self._learned else list(clashed_with)

    def _of(self, plan: Plan, item: Item) -> list[str]:
        named = [posixpath.normpath(path.lstrip("/") or ".") for path in plan.inherited(item, "paths")]
        # No other change could pass before a repair has landed.
        return [*named, *self._learned.get(item.id, ()), *[_ALONE] * is_repair(item)]


def _clash(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    return _ALONE in (*ours, *theirs) or any(_overlap(one, other) for one in ours for other in theirs)


def _overlap(one: str, other: str) -> bool:
    """Part by part, until one ends and so holds the other."""
    for ours, theirs in zip(one.split("/"), other.split("/"), strict=False):
        if {".", "**"} & {ours, theirs}:
            return True
        are_both_patterns = all(re.search(r"[*?]", part) for part in (ours, theirs))
        if not (ours == theirs or are_both_patterns or fnmatchcase(ours, theirs) or fnmatchcase(theirs, ours)):
            return False
    return True
