"""Defines what a check of `doctor` finds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum


class CheckState(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Check:
    name: str
    state: CheckState
    # For a warning or a failure, the detail ends with the remedy.
    detail: str


Findings = Iterator[tuple[CheckState, str]]


def failed_among(checks: Iterable[Check]) -> list[Check]:
    return [check for check in checks if check.state == CheckState.FAILED]
