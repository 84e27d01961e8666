"""Reads what the reporters in templates/reporters/ write, which is a line of JSON for each test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from ralphkit.verify.reports.cases import BadReport, Case, CaseOutcome, Origin


class _Line(msgspec.Struct):
    outcome: Literal["passed", "failed", "skipped", "uncollected"]
    file: str = ""
    name: str = ""
    message: str = ""
    has_failed_as_expected: bool = False
    is_in_source: bool = False


def read_reporter_lines(file: Path, origin: Origin) -> Iterator[Case]:
    try:
        lines = msgspec.json.Decoder(_Line).decode_lines(file.read_bytes())
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadReport(f"wrote a report that is cut short or malformed ({error})") from None
    for line in lines:
        place = origin.relative(line.file)
        # The path of a runner's own file differs between machines.
        id = "::".join(filter(None, [place if not place.startswith("../") else "", line.name])) or place
        outcome = CaseOutcome[line.outcome.upper()]
        yield Case(id, outcome, place, line.message, line.has_failed_as_expected, line.is_in_source)
