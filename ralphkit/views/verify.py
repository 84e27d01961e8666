"""Shows what `verify` has found, as text or JSON."""

from collections.abc import Iterator

from rich.text import Text

from ralphkit.commands.verify import Verification
from ralphkit.text import plural, printable
from ralphkit.views.terminal import styled


def verify_data(result: Verification) -> dict[str, object]:
    findings = [(each.stage, printable(each.reason), printable(each.detail)) for each in result.findings]
    return {
        "ok": not findings,
        "findings": [{"stage": stage, "reason": reason, "detail": detail} for stage, reason, detail in findings],
        "remarks": [{"kind": each.kind, "item": each.item, "text": printable(each.text)} for each in result.remarks],
    }


def verify_lines(result: Verification) -> Iterator[Text]:
    for finding in result.findings:
        yield styled("\n", (f"✗ {finding.stage}: ", "bold red"), finding.reason)
        yield from (styled((f"    {line}".rstrip(), "dim")) for line in finding.detail.splitlines())
    if result.remarks and result.has_checked:
        yield styled("\n", ("To look over", "bold"))
    yield from (styled(("  ! ", "yellow"), str(remark)) for remark in result.remarks)
    if result.findings:
        yield styled("\n", (f"It does not pass: {plural(len(result.findings), 'finding')}.", "bold red"))
    elif not result.has_checked:
        yield styled(("So nothing was checked. Name the branch or commit that the change starts from.", "yellow"))
    elif any(remark.kind in ("unproven", "unchecked") for remark in result.remarks):
        yield styled("\n", ("The gates pass, but the change is not proved.", "bold yellow"))
    else:
        yield styled("\n", ("It passes.", "bold green"))
