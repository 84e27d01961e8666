"""Asks a person questions in the terminal, and reads a line for each answer."""

import os
import sys
from io import FileIO
from pathlib import Path
from select import select

from rich.console import Console

from ralphkit.commands.signs import add_sign
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.halt import POLL_SECONDS, Halt
from ralphkit.views.terminal import show, styled


class Questions:
    """Asks until `halt` ends the wait. At the end of the input, a question raises EOFError."""

    def __init__(self, console: Console, halt: Halt | None = None) -> None:
        self._console, self._halt = console, halt or Halt()

    def ask(self, question: str) -> str:
        self._console.print(styled("\n", (question, "bold cyan"), " "), end="", soft_wrap=True)
        while not select([sys.stdin], [], [], POLL_SECONDS)[0]:
            self._halt.check()
        # The read is unbuffered, since `select` would not see the later lines once they were in a buffer.
        if not (line := FileIO(sys.stdin.fileno(), closefd=False).readline()):
            raise EOFError
        answer = line.decode("utf-8-sig", "replace").strip()
        if not sys.stdin.isatty():
            show([styled(answer)], self._console)
        return answer

    def add_a_sign(self, repository: Repository) -> None:
        folder = repository.root / Path(self.ask("For which folder? Enter takes the project's root."))
        said = add_sign(repository, folder, self.ask("What should the sign say?") if os.path.isdir(folder) else "")  # noqa: PTH112
        show([styled(said)], self._console)
