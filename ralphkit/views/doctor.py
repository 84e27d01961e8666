"""Shows the results of `doctor`'s checks, and asks the user about an edit that `doctor --fix` proposes."""

import sys
from collections.abc import Iterator, Sequence

from rich.text import Text

from ralphkit.commands.doctor.checks import examine
from ralphkit.commands.doctor.findings import Check, CheckState, failed_among
from ralphkit.commands.doctor.mending import Proposal
from ralphkit.project.settings.overrides import Overrides
from ralphkit.text import listing, plural
from ralphkit.views.diff import diff_lines
from ralphkit.views.terminal import console, forget_typing, show, styled

_MARKS = {
    CheckState.OK: ("✓", "green"),
    CheckState.WARNING: ("!", "yellow"),
    CheckState.FAILED: ("✗", "red"),
    CheckState.SKIPPED: ("-", "dim"),
}


class DoctorView:
    def __init__(self, overrides: Overrides, as_json: bool) -> None:
        self._overrides, self._as_json, self._console = overrides, as_json, console(stderr=as_json)
        # These are the results of the latest examination.
        self.checks: list[Check] = []

    def examine(self) -> list[Check]:
        """Run the checks, and show each as it ends."""
        checks = []
        for check in examine(self._overrides):
            checks.append(check)
            show(() if self._as_json else _check_lines(check))
        show(() if self._as_json else [_verdict_line(failed_among(checks), is_first=not self.checks)])
        self.checks = checks
        return checks

    def accepts(self, proposal: Proposal) -> bool:
        """Show an edit and ask about it. Only a person at a terminal can accept one, since it may undo the sandbox."""
        lines = [styled("\n", proposal.said or "(The agent said nothing.)"), *diff_lines(proposal.diff)]
        if keys := listing([f"`{key}`" for key in proposal.weighty_keys], len(proposal.weighty_keys)):
            warning = f"It changes {keys}. Such keys decide what commands may reach, spend or alter, so read it twice."
            lines.append(styled("\n", ("! ", "yellow"), warning))
        show(lines, self._console)
        if not (sys.stdin.isatty() and self._console.file.isatty()):
            show([styled("\n", "There is no terminal to ask on. Make the edit yourself, if you agree.")], self._console)
            return False
        forget_typing()
        self._console.print(styled("\n", ("Make this edit, and run its commands? [y/N] ", "bold cyan")), end="")
        return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def _check_lines(check: Check) -> Iterator[Text]:
    first, *rest = check.detail.splitlines()
    yield styled(_MARKS[check.state], (f" {check.name:10}", "bold"), first)
    yield from (styled(f"{'':12}{line}".rstrip()) for line in rest)


def _verdict_line(failed: Sequence[Check], is_first: bool) -> Text:
    if failed:
        return styled("\n", (f"{plural(len(failed), 'check')} failed.", "bold red"))
    untried = " No model was called, so the key and the model's name are untried."
    return styled("\n", ("Ready.", "bold green"), untried * is_first)
