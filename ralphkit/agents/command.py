"""Any shell command as an agent: the prompt goes to its stdin, and its stdout is its last message."""

import os
from pathlib import Path

from ralphkit.agents.protocol import Result, Session
from ralphkit.events import AgentOutput, Usage
from ralphkit.keys import PROVIDER_KEYS
from ralphkit.project.settings import Settings, settings_error
from ralphkit.system.process import run_shell
from ralphkit.text import clip, last_line, one_line

_KILLED = 137


class CommandAgent:
    def __init__(self, settings: Settings, root: Path) -> None:
        if not settings.command:
            problem = "`agent: command` needs a command to run. Add a line such as `command: my-agent -y`."
            raise settings_error(root, "agent", problem)
        self._command = settings.command

    def describe(self) -> str:
        return f"`{one_line(self._command, 60)}`; it reports no usage, so limits on cost and tokens cannot be held"

    def run(self, session: Session) -> Result:
        shown = ""

        def show_progress(output: str) -> None:
            nonlocal shown
            if (line := one_line(last_line(output), 200)) not in ("", shown):
                session.emit(AgentOutput(shown := line))

        session.meter.add(Usage(cost_usd=None))
        limits = session.settings.limits
        finished = run_shell(
            self._command,
            cwd=session.workspace,
            env={
                **session.env,
                **{name: os.environ[name] for name in PROVIDER_KEYS if name in os.environ},
                "RALPHKIT_MODE": session.mode,
                "RALPHKIT_ITEM": session.item or "",
                "RALPHKIT_ATTEMPT": str(session.attempt),
            },
            stdin=session.prompt.text,
            timeout=min(limits.session, session.meter.seconds_left()),
            idle=limits.idle,
            separate_errors=True,
            on_output=show_progress,
        )
        session.transcribe({"stdout": finished.output, "stderr": finished.errors, "exit_code": finished.code})
        # Some agents hang once they have given their result.
        if finished.passed or (finished.went_silent and finished.output.strip()):
            return Result(finished.output, hang=finished.timeout)
        if finished.timeout:
            return Result(finished.output, cut_short=finished.timeout, timed_out=True)
        complaint = clip((finished.errors or finished.output).strip(), 1000)
        killed = "was killed" if finished.code < 0 or finished.code == _KILLED else None
        return Result(finished.output, killed, crash=f"{finished.verdict}: {complaint}".removesuffix(": "))
