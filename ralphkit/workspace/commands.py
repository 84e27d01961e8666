"""The project's own commands in a workspace: repairs, checks and git hooks."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ralphkit.events import CommandFinished, CommandStarted, Emit
from ralphkit.project.settings.keys import Settings
from ralphkit.sandbox.shell import Shell
from ralphkit.sandbox.toolchains import needs_of
from ralphkit.system.files import write_atomically
from ralphkit.text import clip, one_line
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.shell import shell_in
from ralphkit.workspace.workspace import Workspace

_KEPT_OF_A_PASS, _KEPT_OF_A_FAILURE = 2_000, 16_000
_MESSAGE_FILE = ".git/COMMIT_EDITMSG"


@dataclass(frozen=True)
class Commands:
    workspace: Workspace
    settings: Settings
    emit: Emit

    def fix(self) -> None:
        """What a repair cannot mend is for the gates to report."""
        for command in self.settings.fix:
            self.run("fix", one_line(command, 60), command, FailureKind.LINT)

    def check(self, command: str) -> Failure | None:
        """Run the command of an item's `check` field."""
        return self.run("check", one_line(command, 60), command, FailureKind.TEST)

    def commit_msg(self, message: str) -> Failure | None:
        if self.has_hook("commit-msg"):
            write_atomically(self.workspace.file(_MESSAGE_FILE), message)
        return self.hook("commit-msg", [_MESSAGE_FILE])

    def has_hook(self, name: str) -> bool:
        script = self.workspace.repository.hooks_folder / name
        return script.is_file() and os.access(script, os.X_OK)

    def hook(self, name: str, args: Sequence[str] = ()) -> Failure | None:
        """The user's copy of it, which no agent has had its hands on."""
        if not self.has_hook(name):
            return None
        script = self.workspace.repository.hooks_folder / name
        # Drift is for the runner to judge: the lock learns of a change only as it lands.
        shell = self.shell().with_env({"SKIP": f"ralphkit-drift,{os.environ.get('SKIP', '')}"})
        # Husky's hooks are in `_`, and call the scripts beside that folder.
        folder = script.parent.parent if script.parent.name == "_" else script.parent
        root, beside_it = self.workspace.repository.root, script.resolve().parent
        shell = shell.reading([folder, *needs_of([script], root), *[beside_it] * (root in beside_it.parents)])
        return self.run("hook", name, shlex.join([str(script), *args]), FailureKind.LINT, shell)

    def shell(self, network: bool = False, for_setup: bool = False) -> Shell:
        return shell_in(self.workspace, self.settings, network=network, for_setup=for_setup)

    def run(self, stage: str, name: str, command: str, kind: FailureKind, shell: Shell | None = None) -> Failure | None:
        """`kind` is that of a failure whose output suggests no other."""
        self.emit(CommandStarted(stage, name))
        # Lines are steps, as in a CI script: the last one must not speak for all.
        script = f"set -e; {command}" if "\n" in command.strip() else command
        finished = (shell or self.shell()).run(script, timeout=self.settings.limits.gate)
        output = finished.output.replace(f"{self.workspace.path}/", "").rstrip()
        kept = clip(output, _KEPT_OF_A_PASS if finished.passed else _KEPT_OF_A_FAILURE)
        self.emit(CommandFinished(stage, name, finished.passed, round(finished.seconds, 3), kept))
        if finished.passed:
            return None
        self.workspace.require_space()
        kind = FailureKind.TIMEOUT if finished.timeout else FailureKind.of(finished.code, output, kind)
        return Failure(stage, f"the {stage} `{name}` {finished.verdict}", f"$ {command}\n{output}".rstrip(), kind)
