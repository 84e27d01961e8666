"""The project's own commands in a workspace: repairs, gates and git hooks."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from ralphkit.events import CommandFinished, CommandStarted, Emit
from ralphkit.loop.failure import Failure
from ralphkit.project.settings import Gate, Settings
from ralphkit.system.process import run_shell
from ralphkit.system.workspace import Workspace
from ralphkit.text import one_line


@dataclass(frozen=True)
class Commands:
    workspace: Workspace
    settings: Settings
    emit: Emit

    def fix(self) -> None:
        """What a repair cannot mend is for the gates to report."""
        for command in self.settings.fix:
            self.run("fix", one_line(command, 60), command)

    def gate(self, gate: Gate, stage: str = "gate") -> Failure | None:
        report = self._report(gate)
        report.unlink(missing_ok=True)
        env = {**self.workspace.environment(), "RALPHKIT_JUNIT": str(report)}
        return self.run(stage, gate.title, gate.run, env)

    def reported_failing_tests(self, gate: Gate) -> bool:
        """Of the gate that ran last."""
        try:
            report = ElementTree.parse(self._report(gate))
        except (OSError, ElementTree.ParseError):
            return False
        return any(report.find(f".//testcase/{outcome}") is not None for outcome in ("failure", "error"))

    def hook(self, name: str, args: Sequence[str] = ()) -> Failure | None:
        """The user's copy of it, which no agent has had its hands on."""
        script = self.workspace.repository.hooks_folder / name
        if not (script.is_file() and os.access(script, os.X_OK)):
            return None
        # Drift is for the runner to judge: the lock learns of a change only as it lands.
        env = self.workspace.environment()
        env["SKIP"] = f"ralphkit-drift,{env.get('SKIP', '')}"
        return self.run("hook", name, shlex.join([str(script), *args]), env)

    def run(self, stage: str, name: str, command: str, env: Mapping[str, str] | None = None) -> Failure | None:
        self.emit(CommandStarted(stage, name))
        # Lines are steps, as in a CI script: the last one must not speak for all.
        script = f"set -e; {command}" if "\n" in command.strip() else command
        finished = run_shell(
            script, cwd=self.workspace.path, env=env or self.workspace.environment(), timeout=self.settings.limits.gate
        )
        self.emit(CommandFinished(stage, name, finished.passed, round(finished.seconds, 3)))
        if finished.passed:
            return None
        output = finished.output.replace(f"{self.workspace.path}/", "").rstrip()
        return Failure(stage, f"the {stage} `{name}` {finished.verdict}", f"$ {command}\n{output}".rstrip())

    def _report(self, gate: Gate) -> Path:
        return self.workspace.path / gate.junit if gate.junit else self.workspace.junit_report
