"""Shows sections with their items, commits, files and tests, as text or JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.cells import cell_len
from rich.text import Text

from ralphkit.commands.review.weak_proof import Weaknesses
from ralphkit.commands.trace import Trace
from ralphkit.project.drift.findings import FindingKind
from ralphkit.text import listing, one_line, plural
from ralphkit.views.terminal import styled

_COLOURS = {"built": "green", "pending": "cyan", "drifted": "yellow", "planned": "dim"}
_WIDEST_COLUMN = 60


def trace_data(traces: Sequence[Trace], weak: Weaknesses) -> dict[str, object]:
    def described(trace: Trace) -> dict[str, object]:
        items = [{"id": item.id, "title": item.title, "state": item.state} for item in trace.items]
        commits = list(map(asdict, trace.commits))
        return vars(trace) | {"items": items, "commits": commits, "weaknesses": weak.get(trace.spec, [])}

    return {"sections": list(map(described, traces))}


def trace_table(traces: Sequence[Trace], weak: Weaknesses) -> Iterator[Text]:
    """Yield a table with one row for each section, and the totals."""
    width = min(_WIDEST_COLUMN, max(cell_len(trace.spec) for trace in traces))
    yield styled((f"{'Section':{width}}  State    Files  Tests    Proved  Items", "bold"))
    for trace in traces:
        tests = ("no test", "yellow") if _lacks_a_test(trace) else f"{len(trace.tests) or '':<7}"
        proved = "weakly" if trace.spec in weak else "yes" if trace.proved else "no" * bool(trace.files)
        row = styled(
            trace.spec + " " * (width - cell_len(trace.spec)),
            (f"  {trace.state:9}", _COLOURS[trace.state]),
            f"{len(trace.files) or '':<7}",
            tests,
            (f"  {proved:6}", "green" if proved == "yes" else "yellow"),
            (f"  {listing([item.id for item in trace.items], 3)}", "dim"),
        )
        row.rstrip()
        yield row
    states = Counter(trace.state for trace in traces)
    counts = [f"{states[state]:,} {state}" for state in _COLOURS if states[state]]
    untested = sum(map(_lacks_a_test, traces))
    weakly = f" ({len(weak):,} weakly)" if weak else ""
    proof = f"{sum(trace.proved for trace in traces):,} proved{weakly}, {untested:,} built without a test"
    yield styled(f"\n{plural(len(traces), 'section')}: {', '.join(counts)}; {proof}.")


def trace_lines(traces: Sequence[Trace], weak: Weaknesses) -> Iterator[Text]:
    """Yield each section with all that is linked to it."""
    if not traces:
        yield styled("No section is linked to that. Links are made when an item that cites a section lands.")
    for trace in traces:
        remarks = [kind for kind in trace.findings if kind != FindingKind.PENDING] + ["audited"] * trace.audited
        state = f"  {trace.state}" + (f" ({', '.join(remarks)})" if remarks else "")
        yield styled((trace.spec, "bold"), (state, _COLOURS[trace.state]))
        rows = {
            "items": [f"{item.id} {one_line(item.title, 100)} ({item.state})" for item in trace.items],
            "commits": [f"{commit.commit[:7]} {commit.subject}" for commit in trace.commits],
            "files": trace.files,
            "tests": trace.tests or ["none"] * _lacks_a_test(trace),
            "proof": trace.proved_by or [_why_not_proved(trace)] * bool(trace.files),
            "weak": weak.get(trace.spec, []),
        }
        for name, values in rows.items():
            yield from (styled((f"  {'' if n else name:8}", "dim"), value) for n, value in enumerate(values))


def _why_not_proved(trace: Trace) -> str:
    return f"none: {listing(trace.unproven)} landed unproven" if trace.unproven else "none"


def _lacks_a_test(trace: Trace) -> bool:
    return bool(trace.files) and not trace.tests
