"""Starts the command of an ACP agent in the sandbox, and judges how it ended."""

import shlex
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ralphkit.agents.acp.client import Client
from ralphkit.agents.acp.starting import Starts
from ralphkit.agents.acp.turn import PromptTurn
from ralphkit.agents.clis.mcp import offering, require_variables
from ralphkit.agents.command import CommandAgent, unfinished
from ralphkit.agents.faults import AgentFault, PassingFault
from ralphkit.agents.protocol import Result, Session
from ralphkit.project.settings.keys import Settings
from ralphkit.system.process.dialogue import converse, open_input
from ralphkit.system.process.runner import Finished
from ralphkit.text import last_line, listing, one_line

_EXIT_CODES_OF_NO_PROGRAM = (126, 127)


class AcpAgent(CommandAgent):
    reports_usage = True
    example = "gemini --acp"

    def __init__(self, settings: Settings, root: Path) -> None:
        super().__init__(settings, root)
        require_variables(settings.mcp, root)
        self._name = f"`{one_line(self._command, 60)}`"
        self._starts = Starts(self._command)
        self._refused_before: set[tuple[str, str | None, int]] = set()

    def describe(self) -> str:
        return f"{self._name}, paid for by its own login or key; limits on cost and tokens hold only if it reports them"

    def run(self, session: Session) -> Result:
        command = f"{self._command.strip()} {shlex.join(session.settings.own_args)}"
        limits = session.settings.limits
        with (
            self._starts.in_turn(session) as let_others_start,
            offering(session.settings.mcp, self.shell_for(session), self._root) as offer,
            open_input() as stdin,
            closing(Client(session, self._name, self._how_to_log_in(), offer.servers, stdin)) as client,
        ):
            client.turn.when_logged_in = let_others_start
            shell, timeout = offer.shell, min(limits.session, session.meter.seconds_left())
            launch = shell.sandbox.launch(command, shell.policy)
            try:
                finished = converse(launch, stdin, client.turn, timeout=timeout, idle=limits.idle, halt=shell.halt)
                client.turn.close(finished)
            finally:
                client.turn.report_unknown_cost()
        return self._result(client.turn, finished)

    def _how_to_log_in(self) -> str:
        hidden = " In a sandbox, list its folder under `sandbox.login`, and its variables under `sandbox.agent_env`."
        return "Log in with the agent's own command, or set its key." + hidden * self.sandbox.confines

    def _result(self, turn: PromptTurn, finished: Finished) -> Result:
        work = turn.session.mode, turn.session.item, turn.session.attempt
        # Another session may have renewed the login, which a fresh one would find.
        if turn.is_login_refused and turn.has_answered and work not in self._refused_before:
            self._refused_before.add(work)
            raise PassingFault(f"the login of {self._name} ran out during the session")
        if turn.fault:
            raise turn.fault
        if turn.is_over and not turn.was_cancelled:
            refusal = turn.refused and (
                f"{self._name} offered no way to allow {listing(turn.refused)}, and nothing changed. Allow that in its "
                "own settings, and run this again."
            )
            return Result(turn.message, turn.cut_short, refusal=refusal or None)
        if not turn.session_id:
            turn.session.meter.check()  # The time that ran out may have been the run's.
            raise self._fault_of_start(finished)
        result = unfinished(finished, turn.message, finished.errors)
        return replace(result, cut_short=result.cut_short or "ended before its result")

    def _fault_of_start(self, finished: Finished) -> AgentFault:
        error = one_line(last_line(finished.errors), 300).rstrip(".")
        if finished.code in _EXIT_CODES_OF_NO_PROGRAM:
            hidden = ", or list where it is under `sandbox.read`" * self.sandbox.confines
            return AgentFault(f"{self._name} does not start: {error}. Install it, or correct `command`{hidden}.")
        ending = finished.verdict if finished.timeout or finished.code >= 0 else "was ended"
        printed = [f" It printed: {one_line(finished.output, 200)}"] * bool(finished.output.strip())
        said = "".join([*printed, *[f" Its last error: {error}"] * bool(error)])
        return AgentFault(
            f"{self._name} opened no session in the Agent Client Protocol, and {ending}. Check that it is logged in, "
            f"and that `command` in ralphkit.yaml starts its ACP mode, as `{self.example}` does.{said}"
        )
