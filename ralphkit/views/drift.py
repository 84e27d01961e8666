"""Shows the report of `drift`, which says where specs, plan and code disagree, as text or JSON."""

from collections.abc import Iterator

from rich.text import Text

from ralphkit.commands.drift import DriftReport, Explained
from ralphkit.project.drift.findings import FindingKind
from ralphkit.project.drift.section_diff import Span
from ralphkit.project.plan.item import State
from ralphkit.text import listing, one_line, plural
from ralphkit.views.terminal import styled

_MOST_OTHER_FINDINGS = 20
_MARKS = {"same": ("", "", "dim"), "old": ("[-", "-]", "red"), "new": ("{+", "+}", "green")}


def drift_data(report: DriftReport) -> dict[str, object]:
    return {"findings": list(map(_finding_data, report.findings))}


def drift_lines(report: DriftReport, keeps_gaps: bool = False) -> Iterator[Text]:
    if report.accepted is not None:
        accepted = f"Accepted {listing(report.accepted, 3)}. Commit ralphkit.lock with your edit."
        yield styled(accepted if report.accepted else "There was nothing to accept.")
    drift = [each for each in report.findings if each.finding.kind.is_drift]
    others = [each for each in report.findings if not each.finding.kind.is_drift]
    for each in drift:
        yield styled((f"{each.finding.kind:8}", "bold yellow"), (each.finding.spec, "bold"))
        yield from _details(each)
    for each in others[:_MOST_OTHER_FINDINGS]:
        cause = each.finding.paths or [item.id for item in each.items if item.state != State.DONE]
        yield styled((f"{each.finding.kind:8}", "cyan"), each.finding.spec, (f"  {listing(cause, 3)}", "dim"))
    if more := others[_MOST_OTHER_FINDINGS:]:
        yield styled((f"and {len(more):,} more that are touched or pending", "dim"))
    yield styled("\n" if report.findings else "", _verdict(report, drift, keeps_gaps))


def why_no_diff(diff: list[list[Span]] | None) -> str:
    """Say why a changed section has no words to show."""
    return "This clone does not have the old text." if diff is None else "Only its structure has changed."


def _finding_data(each: Explained) -> dict[str, object]:
    finding = each.finding
    return {
        "kind": finding.kind,
        "spec": finding.spec,
        "items": [item.id for item in each.items],
        "files": sorted(each.record.files),
        "tests": sorted(each.record.tests),
        "paths": finding.paths,
        "detail": "\n".join(_marked_passage(spans).plain for spans in each.diff or ()) or finding.detail or None,
    }


def _details(each: Explained) -> Iterator[Text]:
    finding = each.finding
    yield from [styled((f"  under {each.under}", "dim"))] if each.under else []
    yield from (styled("  ") + _marked_passage(spans) for spans in each.diff or ())
    if finding.kind == FindingKind.CHANGED and not each.diff:
        yield styled((f"  {why_no_diff(each.diff)}", "dim"))
    yield from (styled(f"  {line}") for line in finding.detail.splitlines())
    if each.under and finding.kind == FindingKind.CHANGED and not each.items:
        yield styled(("  No task cites it, so a planner will look at every open one.", "dim"))
    rows = {
        "gone": listing(finding.paths),
        "items": listing([f"{item.id} {one_line(item.title, 50)} ({item.state})" for item in each.items], 4),
        "files": listing(sorted(each.record.files)),
        "tests": listing(sorted(each.record.tests)),
    }
    yield from (styled((f"  {name:6}", "dim"), value) for name, value in rows.items() if value)


def _marked_passage(spans: list[Span]) -> Text:
    """Render one changed passage of a word diff, with its old and new words marked."""
    marked = ((_MARKS[kind], words) for kind, words in spans)
    return Text(" ").join(styled((opening + words + closing, style)) for (opening, closing, style), words in marked)


def _verdict(report: DriftReport, drift: list[Explained], keeps_gaps: bool) -> tuple[str, str]:
    if not drift:
        pending = " Some have work left, which --strict counts." if report.fails else ""
        return f"No drift in {plural(report.sections, 'section')}.{pending}", "yellow" if pending else "green"
    remedy = "`ralphkit build` or `ralphkit plan --changed` plans that, and `ralphkit drift --accept REF` waives it."
    if all(each.finding.kind == FindingKind.GAP for each in drift):
        where = "Their items are in the plan" if keeps_gaps else "With `--keep`, their items go into the plan"
        remedy = f"{where} for `ralphkit build`."
    return f"Drift in {plural(len({each.finding.spec for each in drift}), 'section')}. {remedy}", "yellow"
