"""What the attempts add up to."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ralphkit.cost import Cost
from ralphkit.journal.records import AttemptRecord
from ralphkit.project.signs import Sign, signs_over

_FAILURES_THAT_KEEP_COMING = 3
_MOST_FOLDERS = 4


@dataclass(frozen=True)
class FailingFolder:
    folder: str
    failed: list[AttemptRecord]
    attempts: int
    signs: list[Sign]


def cost_by_item(attempts: Sequence[AttemptRecord]) -> dict[str, float | None]:
    costs = defaultdict[str, Cost](Cost)
    for attempt in attempts:
        costs[attempt.item] += attempt.cost
    return {item: cost.usd for item, cost in costs.items()}


def attempts_to_green(attempts: Sequence[AttemptRecord]) -> dict[int, int]:
    """How many items landed at their first attempt, their second, and so on. `loop` has iterations instead."""
    return dict(
        sorted(
            Counter(each.attempt for each in attempts if each.verdict == "landed" and each.command == "build").items()
        )
    )


def failure_classes(attempts: Sequence[AttemptRecord]) -> dict[str, int]:
    """By its kind where a command failed, and otherwise by its stage."""
    return dict(Counter(each.kind or each.stage or "" for each in attempts if each.verdict == "failed").most_common())


def failing_folders(attempts: Sequence[AttemptRecord], signs: Sequence[Sign]) -> list[FailingFolder]:
    """A folder that nearly every change touches has many failures too, so each counts only for the worst rate."""
    touching = defaultdict(list)
    for attempt in attempts:
        for folder in {posixpath.dirname(path) or "." for path in attempt.files}:
            touching[folder].append(attempt)
    found = [
        FailingFolder(folder, failed, len(all_of_them), signs_over(signs, [folder]))
        for folder, all_of_them in sorted(touching.items())
        if len(failed := [each for each in all_of_them if each.verdict == "failed"]) >= _FAILURES_THAT_KEEP_COMING
    ]
    worst: list[FailingFolder] = []
    explained: set[int] = set()
    for each in sorted(found, key=lambda each: (-len(each.failed) / each.attempts, -len(each.failed))):
        if len((numbers := {attempt.number for attempt in each.failed}) - explained) >= _FAILURES_THAT_KEEP_COMING:
            worst.append(each)
            explained |= numbers
    return worst[:_MOST_FOLDERS]
