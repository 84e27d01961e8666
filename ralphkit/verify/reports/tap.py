"""Reads the Test Anything Protocol, which tape, AVA, bats, `prove -v` and many others print."""

import re
from collections.abc import Iterator

from ralphkit.verify.reports.cases import BadReport, Case, CaseOutcome, Origin

_RESULT = re.compile(r"(not )?ok\b *(\d*)(?: +-)? *(.*?)(?:\s*(?<!\\)# *(?i:(skip|todo)\S*) *(.*)| +# time=\S+)?")
_PLAN = re.compile(r"1\.\.(\d+)\b.*")
# The details of a result are a block of YAML under it, which may quote anything.
_LINE_WITH_DETAILS = re.compile(r"(?m)^( *)(.*)\n(?:( +)---\n((?:.*\n)*?)\3\.\.\.\n)?")


def read_tap(text: str, origin: Origin) -> Iterator[Case]:
    """Yield each result, named after the subtests that it is in."""
    parents: dict[int, str] = {}
    planned = seen = 0
    # tape names a test in a comment, and gives its assertions titles such as "should be equal".
    group, has_groups = "", "TAP version 13" in text and "# Subtest" not in text
    for indent, line, _, details in _LINE_WITH_DETAILS.findall(f"{text}\n"):
        if result := _RESULT.fullmatch(line.rstrip()):
            has_failed, number, title, directive, reason = result.groups()
            names = [*(name for depth, name in parents.items() if depth < len(indent)), group, title or number]
            outcome = CaseOutcome.SKIPPED if directive else CaseOutcome.FAILED if has_failed else CaseOutcome.PASSED
            message = details if has_failed else reason or ""
            yield Case("::".join(filter(None, names)), outcome, "", message, bool(directive and has_failed))
            seen += not indent
        elif line.startswith("# Subtest: "):
            parents = {depth: name for depth, name in parents.items() if depth < len(indent)}
            parents[len(indent)] = line.removeprefix("# Subtest: ")
        elif has_groups and line.startswith("# SKIP "):
            yield Case(line.removeprefix("# SKIP "), CaseOutcome.SKIPPED, "")
        elif has_groups and line.startswith("# "):
            group = line.removeprefix("# ")
        elif not indent and (plan := _PLAN.fullmatch(line)):
            planned += int(plan[1])
        elif line.startswith("Bail out!"):
            yield Case(line, CaseOutcome.UNCOLLECTED, "")
            return
    if seen and seen != planned:
        raise BadReport(f"printed {seen} results in TAP, where its plan has {planned or 'none'}")
