"""Runs the project's own commands in a workspace: `fix` commands, checks and git hooks."""

import dataclasses
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from msgspec.structs import replace

from ralphkit.events import CommandFinished, CommandStarted, Emit, Notice
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.project.trailers import with_project
from ralphkit.sandbox.refusals import news_of_refusals
from ralphkit.sandbox.shell import Shell
from ralphkit.sandbox.toolchains import needs_of
from ralphkit.system.files import write_atomically
from ralphkit.system.process.clock import awake_seconds
from ralphkit.system.process.runner import Listener, strictly
from ralphkit.text import clip, one_line
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.git_hooks import GitHook
from ralphkit.workspace.services.serving import Served, serving
from ralphkit.workspace.shell import shell_in
from ralphkit.workspace.workspace import Workspace

# How many characters of a command's output go into its event.
_OUTPUT_KEPT_ON_PASS, _OUTPUT_KEPT_ON_FAILURE = 2_000, 16_000
_TRIES_OF_SERVICES = 2
_MESSAGE_FILE = ".git/COMMIT_EDITMSG"


class OutputReader(Listener, Protocol):
    """Receives all of a command's output, however long, and says what of it a person should see."""

    def readable(self) -> str: ...


@dataclass
class CheckResult:
    """Takes the result of a check that is more than one command."""

    passed: bool = False
    output: str = ""
    warning: str = ""


@dataclass(frozen=True)
class Commands:
    workspace: Workspace
    settings: Settings
    emit: Emit

    @property
    def quietly(self) -> "Commands":
        """Return the same commands without their events, for a trial whose failure is no fault."""
        return Commands(self.workspace, self.settings, lambda _: None)

    def fix(self) -> None:
        """Run the `fix` commands and ignore their failures: the gates report whatever they could not repair."""
        for command in self.settings.fix:
            self.run("fix", one_line(command, 60), command, FailureKind.LINT)

    def check(self, command: str) -> Failure | None:
        """Run the command of an item's `check` field."""
        return self.run("check", one_line(command, 60), command, FailureKind.TEST)

    def commit_msg(self, message: str, is_workspaces_own: bool = False) -> Failure | None:
        """Run the user's `commit-msg` hook on a message, if they have that hook."""
        if is_workspaces_own or self.has_hook("commit-msg"):
            write_atomically(
                self.workspace.file_from_top(_MESSAGE_FILE), with_project(self.workspace.repository, message)
            )
        return self.hook("commit-msg", [_MESSAGE_FILE], is_workspaces_own)

    def has_hook(self, name: str) -> bool:
        return GitHook(self.workspace.repository, name).is_installed

    def hook(self, name: str, args: Sequence[str] = (), is_workspaces_own: bool = False) -> Failure | None:
        """Run a git hook if the user has it. The user's own copy is run, which this change cannot have edited.

        With `is_workspaces_own`, a hook that the project tracks is run as the workspace has it.
        """
        hook, root = GitHook(self.workspace.repository, name), self.workspace.repository.top
        # Skip the drift hook. The runner judges drift itself, since the lock is updated only as a change lands.
        skipped = {"SKIP": f"ralphkit-drift,{os.environ.get('SKIP', '')}"}
        own = self.workspace.file_from_top(hook.tracked_script) if is_workspaces_own and hook.tracked_script else None
        if own and own.is_file() and (hook.is_huskys or os.access(own, os.X_OK)):
            command = [*["sh", "-e"] * hook.is_huskys, f"./{hook.tracked_script}"]
        elif hook.is_installed:
            command, own = [str(hook.script)], None
        else:
            return None
        target_folder = hook.script.resolve().parent
        needs = [
            hook.folder,
            *needs_of([self.workspace.top / command[-1]], root),
            *[target_folder] * (root in target_folder.parents),
        ]
        shell = self.shell().with_env(skipped).reading([path for path in needs if path.exists()])
        to_top = f"cd {way_up} && " if (way_up := self.workspace.repository.subfolder.way_up) else ""
        with hook.lending_untracked_neighbours(self.workspace.top) if own else nullcontext():
            return self.run("hook", name, to_top + shlex.join([*command, *args]), FailureKind.LINT, shell)

    @contextmanager
    def reporting(self, stage: str, name: str) -> Iterator[CheckResult]:
        """Report a check that is more than one command as if it were one, with the result that the block fills in."""
        self.emit(CommandStarted(stage, name))
        started = awake_seconds()
        yield (result := CheckResult())
        seconds, output = round(awake_seconds() - started, 3), clip(result.output, _OUTPUT_KEPT_ON_PASS)
        self.emit(CommandFinished(stage, name, result.passed, seconds, output, warning=result.warning))

    def try_services(self) -> Served:
        """Start the services as the gates would get them, end them again, and return how their start went."""
        gates = self.settings.gates
        shell = self.shell(network=bool(gates) and all(gate.network for gate in gates))
        with serving(self.workspace, self.settings, shell, self.emit) as served:
            return served

    def shell(self, network: bool = False, for_setup: bool = False) -> Shell:
        return shell_in(self.workspace, self.settings, network=network, for_setup=for_setup)

    def run(
        self,
        stage: str,
        name: str,
        command: str,
        kind: FailureKind,
        shell: Shell | None = None,
        reader: OutputReader | None = None,
    ) -> Failure | None:
        """Run a command, emit its events, and return its failure or None.

        A failure has the given `kind` unless the way that the command ended, or its output, suggests another.
        A gate, a check and the pre-commit hook each get the project's services, started afresh.
        """
        shell = shell or self.shell()
        if stage not in ("gate", "check") and (stage, name) != ("hook", "pre-commit"):
            return self._run(stage, name, command, kind, Served(shell), reader)
        for _ in range(_TRIES_OF_SERVICES):
            with serving(self.workspace, self.settings, shell, self.emit) as served:
                if not served.failure:
                    return self._run(stage, name, command, kind, served, reader)
        # What an earlier run has left may be at fault. The caller then tries a fresh workspace.
        if served.failure and served.is_on_base and self.workspace.is_from_earlier_run:
            return replace(served.failure, reason=f"{served.failure.reason}, so the {stage} `{name}` did not run")
        raise served.error()  # An earlier step has seen them start with the change, if there is one.

    def _run(
        self, stage: str, name: str, command: str, kind: FailureKind, served: Served, reader: OutputReader | None
    ) -> Failure | None:
        self.emit(CommandStarted(stage, name))
        script = strictly(command)
        # Read apart, the two streams would lose their order.
        script = f"exec 2>&1; {script}" if reader else script
        started = awake_seconds()

        def report_cut_off(output: str, _: str) -> None:
            seconds, kept = round(awake_seconds() - started, 3), clip(output.rstrip(), _OUTPUT_KEPT_ON_FAILURE)
            self.emit(CommandFinished(stage, name, False, seconds, kept, is_cut_off=True))

        shell = dataclasses.replace(served.shell, if_cut_off=report_cut_off)
        finished = shell.run(script, timeout=self.settings.limits.gate, listener=reader)
        output = (reader.readable() if reader else finished.output).replace(f"{self.workspace.path}/", "").rstrip()
        kept = clip(output, _OUTPUT_KEPT_ON_PASS if finished.passed else _OUTPUT_KEPT_ON_FAILURE)
        warning = "It failed, but only the gates judge a change." if stage == "fix" and not finished.passed else ""
        self.emit(CommandFinished(stage, name, finished.passed, round(finished.seconds, 3), kept, warning=warning))
        for news in news_of_refusals(served.shell.policy):
            self.emit(Notice(news))
        if finished.passed:
            return None
        self.workspace.require_space()
        kind = FailureKind.TIMEOUT if finished.timeout else FailureKind.of(finished.code, output, kind)
        detail = "\n\n".join([f"$ {Gate(command).by_hand}\n{output}".rstrip(), *served.last_words()])
        return Failure(stage, f"the {stage} `{name}` {finished.verdict}", detail, kind)
