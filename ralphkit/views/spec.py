"""The user's side of an interview, and what `spec --check` found."""

import sys
from collections.abc import Iterator, Sequence

from rich.text import Text

from ralphkit.events import AgentOutput, AgentSaid, Emit
from ralphkit.project.spec_checks import SpecFault
from ralphkit.text import plural
from ralphkit.views.terminal import console, show, styled

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_PLUMBING = ("index ", "--- ", "+++ ", "new file mode", "deleted file mode")


class Terminal:
    """One line is one answer, from a person or a pipe. A backslash at its end continues it."""

    def __init__(self, stderr: bool) -> None:
        self._console = console(stderr)

    def hear(self, said: str, diff: str) -> None:
        show([*_diff_lines(diff), styled("\n", said or "(The agent said nothing.)")], self._console)

    def answer(self, question: str) -> str | None:
        self._console.print(
            styled("\n", (question, "bold cyan"), ("  (quit saves it for later)", "dim"), "\n> "), end=""
        )
        lines = []
        while line := sys.stdin.buffer.readline():
            lines.append(line.decode("utf-8-sig", "replace").rstrip())
            if not lines[-1].endswith("\\"):
                break
        answer = "\n".join(line.removesuffix("\\") for line in lines).strip()
        if not (sys.stdin.isatty() and lines):
            show([styled(answer)], self._console)
        return answer if lines else None


def without_last_words(view: Emit) -> Emit:
    """A run shows what the agent says in one line, and an interview shows it whole."""
    return lambda event: None if isinstance(event, AgentSaid | AgentOutput) else view(event)


def _diff_lines(diff: str) -> Iterator[Text]:
    is_header = False
    for line in diff.splitlines():
        is_header = line.startswith("diff --git") or (is_header and line.startswith(_PLUMBING))
        if line.startswith("diff --git"):
            yield styled("\n", (line.rpartition(" b/")[2] or line, "bold"))
        elif not is_header:
            yield styled((line, _COLOURS.get(line[:1], "")))


def fault_lines(specs: int, faults: Sequence[SpecFault]) -> Iterator[Text]:
    for fault in faults:
        yield styled((f"{fault.path}:{fault.line}" if fault.line else fault.path, "bold"), f": {fault.message}")
    found = plural(len(faults), "fault") if faults else "no faults"
    yield styled("\n" * bool(faults), (f"{plural(specs, 'spec')}, {found}.", "yellow" if faults else "green"))
