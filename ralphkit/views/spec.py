"""Talks to the user during an interview, and shows what `spec --check` has found."""

import sys
from collections.abc import Collection, Iterator, Sequence

from rich.text import Text

from ralphkit.events import AgentOutput, AgentSaid, Emit
from ralphkit.project.flaw import Flaw
from ralphkit.text import plural
from ralphkit.views.diff import diff_lines
from ralphkit.views.terminal import console, forget_typing, show, styled


class TerminalInterviewee:
    """Reads the user's answers from stdin.

    On a terminal an empty line ends an answer. In a pipe each line is an answer, unless it ends with a backslash.
    """

    def __init__(self, stderr: bool) -> None:
        self._console = console(stderr)

    def hear(self, said: str, diff: str, faults: Sequence[Flaw]) -> None:
        words = styled("\n", said or "(The agent said nothing.)")
        show([*diff_lines(diff), words, *(styled(("! ", "yellow"), str(fault)) for fault in faults)], self._console)

    def answer(self, question: str, single_words: Collection[str]) -> str | None:
        is_a_person = sys.stdin.isatty()
        forget_typing()
        hint = "  (an empty line sends it, and `quit` saves the interview)" * is_a_person
        self._console.print(styled("\n", (question, "bold cyan"), (hint, "dim"), "\n> "), end="")
        lines: list[str] = []
        while line := sys.stdin.buffer.readline():
            lines.append(last := line.decode("utf-8-sig", "replace").rstrip())
            is_a_command = not lines[1:] and last.lower().strip(" .!") in single_words
            if (not last or is_a_command) if is_a_person else not last.endswith("\\"):
                break
        answer = "\n".join(line.removesuffix("\\") for line in lines).strip()
        if not (is_a_person and lines):
            show([styled(answer)], self._console)
        return answer if lines else None


def without_last_words(view: Emit) -> Emit:
    """Wrap a view so that it drops the one-line excerpts of what the agent says, which an interview shows whole."""
    return lambda event: None if isinstance(event, AgentSaid | AgentOutput) else view(event)


def fault_lines(specs: int, faults: Sequence[Flaw]) -> Iterator[Text]:
    yield from (styled(str(fault)) for fault in faults)
    found = plural(len(faults), "fault") if faults else "no faults"
    yield styled("\n" * bool(faults), (f"{plural(specs, 'spec')}, {found}.", "yellow" if faults else "green"))
