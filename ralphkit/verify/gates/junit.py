"""Reads JUnit reports, with the quirks of pytest, vitest and `node --test`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from os.path import exists
from pathlib import Path
from xml.etree import ElementTree

from ralphkit.text import MEGABYTE, clip, one_line, printable

MOST_BYTES = 50 * MEGABYTE
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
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
    message: str = ""
    # This is true for a test that has run and failed, but counts as skipped, as with pytest's `xfail`.
    has_failed_as_expected: bool = False

    @property
    def is_failing(self) -> bool:
        return self.outcome in (CaseOutcome.FAILED, CaseOutcome.UNCOLLECTED)


class BadReport(Exception):
    """Says that a report is unusable, in words that complete a sentence about the gate."""


def read_report(file: Path, workspace: Path) -> tuple[Case, ...]:
    if not file.is_file():
        raise BadReport("wrote no JUnit report")
    if file.stat().st_size > MOST_BYTES:
        raise BadReport(f"wrote a JUnit report of more than the limit of {MOST_BYTES // MEGABYTE} MB")
    try:
        cases = tuple(_cases(file, workspace))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadReport(f"wrote a JUnit report that is cut short or malformed ({error})") from None
    if not cases:
        raise BadReport("collected no test")
    return cases


def _cases(file: Path, workspace: Path) -> Iterator[Case]:
    for _, element in ElementTree.iterparse(file):
        if element.tag == "testcase":
            if case := _case(element, workspace):
                yield case
            element.clear()


def _case(element: ElementTree.Element, workspace: Path) -> Case | None:
    name, group, file = (element.get(key, "").replace(f"{workspace}/", "") for key in ("name", "classname", "file"))
    verdicts = (each for tag in ("skipped", "failure", "error") for each in element.findall(tag))
    verdict = next(verdicts, ElementTree.Element("passed"))  # Node marks a failing `todo` test as both.
    summary = verdict.get("message", "")
    message = clip(printable(verdict.text or summary).replace(f"{workspace}/", "").strip(), 1500)
    # A test's name can be too long for a path, which pathlib takes for an error.
    names_a_file = _SCRIPT.search(name) and (name == group or (group == "test" and exists(workspace / name)))  # noqa: PTH110
    if names_a_file or summary in ("collection failure", "collection skipped"):
        # Node reports a file that has no test in it as passed, which must not count.
        return Case(name, CaseOutcome.UNCOLLECTED, name, message) if verdict.tag in ("failure", "error") else None
    outcome = {"passed": CaseOutcome.PASSED, "skipped": CaseOutcome.SKIPPED}.get(verdict.tag, CaseOutcome.FAILED)
    id = "::".join(part for part in (group, name) if part not in ("", "test"))  # Node calls every class `test`.
    is_expected = verdict.get("type") == "pytest.xfail" or (
        verdict.tag == "skipped" and element.find("failure") is not None
    )
    return Case(_VOLATILE_VALUE.sub("…", one_line(id or name)), outcome, file or group, message, is_expected)
