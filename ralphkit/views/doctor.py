"""Shows the results of `doctor`'s checks."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from ralphkit.commands.doctor import Check, CheckState
from ralphkit.text import plural
from ralphkit.views.terminal import styled

_MARKS = {
    CheckState.OK: ("✓", "green"),
    CheckState.WARNING: ("!", "yellow"),
    CheckState.FAILED: ("✗", "red"),
    CheckState.SKIPPED: ("-", "dim"),
}


def check_lines(check: Check) -> Iterator[Text]:
    first, *rest = check.detail.splitlines()
    yield styled(_MARKS[check.state], (f" {check.name:10}", "bold"), first)
    yield from (styled(f"{'':12}{line}".rstrip()) for line in rest)


def verdict_line(failed: Sequence[Check]) -> Text:
    if failed:
        return styled("\n", (f"{plural(len(failed), 'check')} failed.", "bold red"))
    return styled("\n", ("Ready.", "bold green"), " No model was called, so the key and the model's name are untried.")
