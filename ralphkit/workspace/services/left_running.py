"""Keeps the commands that an agent has left running, such as its development server, until its session ends."""

import shlex
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Self

from ralphkit.sandbox.shell import Shell
from ralphkit.system.process.background import Background
from ralphkit.system.process.strays import MARK
from ralphkit.workspace.services.running import PID_FILE
from ralphkit.workspace.services.server import ENDING_WITH_THE_RUNNER
from ralphkit.workspace.services.serving import private_loopback
from ralphkit.workspace.workspace import Workspace

# The script outlasts the command, so that a server which detaches itself is not taken for a stray.
_SCRIPT = """\
log=$TMPDIR/{log}; ( eval {command} ) </dev/null >>"$log" 2>&1
code=$?; echo "[The command exited with $code.]" >>"$log"; echo $code; read -r _"""


@dataclass(frozen=True)
class SessionShell(Shell):
    """Runs a session's commands, and knows the workspace in which they may leave servers running."""

    workspace: Workspace = field(kw_only=True)


class LeftRunning:
    """Ends all that it has started when its block ends."""

    def __init__(self, shell: SessionShell) -> None:
        # From the first server on, this shell's commands share a loopback with the servers.
        self.shell: Shell = shell
        self._workspace, self._network = shell.workspace, ExitStack()
        self._running: dict[str, ExitStack] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._network:
            for each in self._running.values():
                self._network.push(each)

    @property
    def names(self) -> list[str]:
        return list(self._running)

    def start(self, name: str, command: str, log: str) -> Background:
        """Start a command in place of any other of this name. Its output goes to `log` in the temporary folder.

        The process prints the command's exit code as its first line, if the command ends.
        """
        shell = self.shell
        self._running.pop(name, ExitStack()).close()
        if shell.sandbox.needs_loopback(shell.policy) and not shell.policy.loopback:
            self.shell = shell.on_loopback(self._network.enter_context(private_loopback(self._workspace, shell)))
        until = self._running[name] = ExitStack()
        scratch = until.enter_context(self._workspace.services.scratch_folder())
        own = self.shell.for_a_server_of(self.shell).with_env({MARK: str(scratch / PID_FILE)})
        script = ENDING_WITH_THE_RUNNER + _SCRIPT.format(log=shlex.quote(log), command=shlex.quote(command))
        return until.enter_context(Background(own.sandbox.launch(script, own.policy)))
