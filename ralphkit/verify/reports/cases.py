"""Defines the result of one test, whichever format it was reported in."""

import posixpath
import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from os.path import isfile
from pathlib import Path

from ralphkit.text import MEGABYTE, clip, one_line, printable

MOST_BYTES = 50 * MEGABYTE
# Times, long numbers and addresses differ between runs, so they are cut from test ids, which need not be unique.
_VOLATILE_VALUE = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\d{10,}|0x[0-9a-f]{8,}")


class CaseOutcome(Enum):
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()
    # This is the outcome of a whole file whose tests could not be loaded. It does not count as a test.
    UNCOLLECTED = auto()


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    outcome: CaseOutcome
    # This says where the test is: a path, or a class name that may spell one.
    place: str
    # This says why the test failed or was skipped.
    message: str = ""
    # This is true for a test that has run and failed, but counts as skipped, as with pytest's `xfail`.
    has_failed_as_expected: bool = False
    # This is true if the test's file is the code that it tests, as with a doctest.
    is_in_source: bool = False

    @property
    def is_failing(self) -> bool:
        return self.outcome in (CaseOutcome.FAILED, CaseOutcome.UNCOLLECTED)


class BadReport(Exception):
    """Says that a report is unusable, in words that complete a sentence about the gate."""


@dataclass(frozen=True)
class Origin:
    """Says where the tests of a report ran: in which workspace, and in which of its folders."""

    workspace: Path
    folder: str = ""

    def has(self, name: str) -> bool:
        """Say whether the folder has this file. The name may come from a test's title, and be too long for a path."""
        return isfile(self.workspace / self.folder / name)  # noqa: PTH113

    def relative(self, place: str) -> str:
        return posixpath.relpath(place, self.workspace / self.folder) if place.startswith("/") else place

    def tidied(self, case: Case) -> Case:
        """Return a case that is the same in every workspace and run, and is fit to print."""
        id, message = (text.replace(f"{self.workspace}/", "") for text in (case.id, case.message))
        id, message = _VOLATILE_VALUE.sub("…", one_line(id)), clip(printable(message).strip(), 1500)
        return replace(case, id=id, place=self.relative(case.place), message=message)


def require_small(size: int) -> None:
    if size > MOST_BYTES:
        raise BadReport(f"wrote a report of more than the limit of {MOST_BYTES // MEGABYTE} MB")
