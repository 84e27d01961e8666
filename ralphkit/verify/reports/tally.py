"""Says how many of a report's tests pass, fail and skip, and why they skip."""

import re
from collections import Counter
from collections.abc import Sequence

from ralphkit.text import listing, one_line, plural
from ralphkit.verify.reports.cases import Case, CaseOutcome

SKIP_REMEDY = (
    "A test that skips guards nothing. If it needs a server, such as a database, put that under `services` in "
    "ralphkit.yaml."
)
# Go starts each message with its place, which would make every reason a different one.
_PLACE = re.compile(r"^\s*[\w./-]+\.\w+:\d+: ", re.MULTILINE)
_MOST_REASONS = 5


def tally(cases: Sequence[Case]) -> str:
    """Return the counts, as in "12 pass, 0 fail, 3 skip"."""
    counts, skips = Counter(case.outcome for case in cases), len(_skipped(cases))
    parts = [f"{counts[CaseOutcome.PASSED]:,} pass", f"{counts[CaseOutcome.FAILED]:,} fail", f"{skips:,} skip"]
    if expected := counts[CaseOutcome.SKIPPED] - skips:
        parts.append(f"{expected:,} fail as expected")
    if unloaded := counts[CaseOutcome.UNCOLLECTED]:
        parts.append(f"{plural(unloaded, 'file')} cannot be loaded")
    return ", ".join(parts)


def why_tests_skip(cases: Sequence[Case]) -> str:
    """Return each reason with its count, the commonest first, or an empty string if no test skips."""
    reasons = Counter(one_line(_PLACE.sub("", case.message), 120).rstrip(".- ") for case in _skipped(cases))
    counted = [f"{count:,} for `{it}`" if it else f"{count:,} with no reason" for it, count in reasons.most_common()]
    return listing(counted, _MOST_REASONS)


def _skipped(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.outcome == CaseOutcome.SKIPPED and not case.has_failed_as_expected]
