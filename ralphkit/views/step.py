"""The user's side of `build --step`."""

import sys
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.loop.attending import Choice, Proposal, Retry
from ralphkit.loop.hints import checked
from ralphkit.system.repository import Repository
from ralphkit.text import one_line
from ralphkit.views.diff import diff_lines
from ralphkit.views.terminal import console, forget_typing, show, styled
from ralphkit.workflows.signs import add_sign

_KEYS = {"l": "land", "r": "retry", "a": "add", "s": "skip", "q": "quit"}
_QUESTION = "[l]and it, [r]etry with a hint, [a]dd a sign, [s]kip, or [q]uit?"


class AtTheTerminal:
    def __init__(self, repository: Repository, stderr: bool) -> None:
        self._repository, self._console = repository, console(stderr)

    def judge(self, proposal: Proposal) -> Choice | Retry:
        heading = styled("\n", (f"{proposal.item.id} has passed: {one_line(proposal.item.title, 200)}", "bold"))
        tests = styled(
            "\n", ("New and altered tests" if proposal.tests else "No test is new or altered.", "bold yellow")
        )
        code = [styled("\n", ("Other changes", "bold yellow")), *diff_lines(proposal.code)] if proposal.code else []
        show([heading, tests, *diff_lines(proposal.tests), *code], self._console)
        forget_typing()
        while True:
            try:
                if decision := self._decide(self._ask(_QUESTION).lower()):
                    return decision
            except EOFError:
                return Choice.QUIT
            except RalphkitError as error:
                show([styled((str(error), "red"))], self._console)

    def _decide(self, answer: str) -> Choice | Retry | None:
        match _KEYS.get(answer, answer):
            case "land" | "skip" | "quit" as word:
                return Choice(word)
            case "retry":
                return Retry(checked(self._ask("What should the next session know?")))
            case "add" | "sign":
                folder = self._repository.root / Path(self._ask("For which folder? Enter takes the project's root."))
                said = add_sign(self._repository, folder, self._ask("What should the sign say?"))
                show([styled(said)], self._console)
        return None

    def _ask(self, question: str) -> str:
        self._console.print(styled("\n", (question, "bold cyan"), " "), end="")
        if not (line := sys.stdin.buffer.readline()):
            raise EOFError
        answer = line.decode("utf-8-sig", "replace").strip()
        if not sys.stdin.isatty():
            show([styled(answer)], self._console)
        return answer
