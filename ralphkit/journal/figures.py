"""Computes statistics over attempts: their costs, how many an item took, and how and where they failed."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralphkit.cost import Cost
from ralphkit.journal.records import AttemptRecord
from ralphkit.project.signs import Sign, signs_over

_FEWEST_FAILURES = 3
_MOST_FOLDERS = 4


@dataclass(frozen=True)
class FailingFolder:
    """Describes a folder in which changes keep failing."""

    folder: str
    failed: list[AttemptRecord]
    # This counts all attempts that touched the folder, whether or not they failed.
    attempts: int
    signs: list[Sign]


def cost_by_item(attempts: Sequence[AttemptRecord]) -> dict[str, Cost]:
    costs = defaultdict[str, Cost](Cost)
    for attempt in attempts:
        for id in attempt.items:  # The items of a group share its cost.
            costs[id] += replace(attempt.cost, known=attempt.cost.known / len(attempt.items))
    return dict(costs)


def attempts_to_green(attempts: Sequence[AttemptRecord]) -> dict[int, int]:
    """Count the landings that took one attempt, two, and so on, across any `retry`.

    An unfinished attempt counts as part of the next, which goes on from it. `loop` iterations are left out.
    """
    so_far, landed_at = Counter[tuple[str, str]](), Counter[int]()
    for attempt in (each for each in attempts if each.command == "build" and each.verdict != "unfinished"):
        items = [(attempt.plan, id) for id in attempt.items]
        so_far.update(items)
        if attempt.verdict == "landed":
            landed_at[max(attempt.attempt, *map(so_far.pop, items))] += 1
    return dict(sorted(landed_at.items()))


def failure_classes(attempts: Sequence[AttemptRecord]) -> dict[str, int]:
    """Count the failed attempts, by the failure's kind where a command failed, and otherwise by its stage."""
    return dict(Counter(each.kind or each.stage or "" for each in attempts if each.verdict == "failed").most_common())


def failing_folders(attempts: Sequence[AttemptRecord], signs: Sequence[Sign]) -> list[FailingFolder]:
    """Return the folders in which changes keep failing, with the worst failure rate first.

    A folder that nearly every change touches has many failures too, so a failure counts only for the folder with the
    worst rate.
    """
    touching = defaultdict(list)
    for attempt in attempts:
        for folder in {posixpath.dirname(path) or "." for path in attempt.files}:
            touching[folder].append(attempt)
    found = [
        FailingFolder(folder, failed, len(in_folder), signs_over(signs, [folder]))
        for folder, in_folder in sorted(touching.items())
        if len(failed := [each for each in in_folder if each.verdict == "failed"]) >= _FEWEST_FAILURES
    ]
    worst: list[FailingFolder] = []
    explained: set[int] = set()
    for each in sorted(found, key=lambda each: (-len(each.failed) / each.attempts, -len(each.failed))):
        if len((numbers := {attempt.number for attempt in each.failed}) - explained) >= _FEWEST_FAILURES:
            worst.append(each)
            explained |= numbers
    return worst[:_MOST_FOLDERS]
