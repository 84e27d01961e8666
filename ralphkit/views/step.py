"""Shows the user each verified change of `build --step`, and asks what to do with it."""

import sys
from collections.abc import Callable
from functools import partial
from io import FileIO
from pathlib import Path
from select import select

from ralphkit.build.approval import Choice, Proposal, Retry
from ralphkit.commands.signs import add_sign
from ralphkit.errors import RalphkitError
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.halt import POLL_SECONDS, Halt
from ralphkit.system.state.hints import checked
from ralphkit.text import listing, one_line
from ralphkit.views.diff import diff_lines, diff_parts
from ralphkit.views.terminal import console, forget_typing, show, styled

_KEYS = {"l": "land", "r": "retry", "a": "add", "s": "skip", "q": "quit"}
_QUESTION = "[l]and it, [r]etry with a hint, [a]dd a sign, [s]kip, or [q]uit?"


class TerminalApprover:
    def __init__(self, repository: Repository, stderr: bool) -> None:
        self._repository, self._console = repository, console(stderr)

    def judge(self, proposal: Proposal, halt: Halt) -> Choice | Retry:
        passed = (f"\n{item.id} has passed: {one_line(item.title, 200)}" for item in proposal.items)
        heading = styled(("".join(passed), "bold"))
        tests = styled(
            "\n", ("New and altered tests" if proposal.tests else "No test is new or altered.", "bold yellow")
        )
        code = [styled("\n", ("Other changes", "bold yellow")), *diff_lines(proposal.code)] if proposal.code else []
        show([heading, tests, *diff_lines(proposal.tests), *code], self._console)
        if tested := [line for kind, line in diff_parts(proposal.tests) if kind == "file"]:
            show([styled("\n", (f"The tests above are in {listing(tested)}.", "yellow"))], self._console)
        forget_typing()
        ask = partial(self._ask, halt)
        while True:
            try:
                if decision := self._decide(ask(_QUESTION).lower(), ask):
                    return decision
            except EOFError:
                return Choice.QUIT
            except RalphkitError as error:
                halt.check()
                show([styled((str(error), "red"))], self._console)

    def _decide(self, answer: str, ask: Callable[[str], str]) -> Choice | Retry | None:
        """Act on the user's answer, and return their decision, or None if they must be asked again."""
        match _KEYS.get(answer, answer):
            case "land" | "skip" | "quit" as word:
                return Choice(word)
            case "retry":
                return Retry(checked(ask("What should the next session know?")))
            case "add" | "sign":
                folder = self._repository.root / Path(ask("For which folder? Enter takes the project's root."))
                said = add_sign(self._repository, folder, ask("What should the sign say?") if folder.is_dir() else "")
                show([styled(said)], self._console)
        return None

    def _ask(self, halt: Halt, question: str) -> str:
        self._console.print(styled("\n", (question, "bold cyan"), " "), end="")
        while not select([sys.stdin], [], [], POLL_SECONDS)[0]:
            halt.check()
        # The read is unbuffered, since `select` would not see the later lines once they were in a buffer.
        if not (line := FileIO(sys.stdin.fileno(), closefd=False).readline()):
            raise EOFError
        answer = line.decode("utf-8-sig", "replace").strip()
        if not sys.stdin.isatty():
            show([styled(answer)], self._console)
        return answer
