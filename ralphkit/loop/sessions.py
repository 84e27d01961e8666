"""Starting a fresh session in the workspace, and telling a broken agent from a failed attempt."""

import json
from dataclasses import dataclass
from functools import cached_property

from ralphkit.agents import agent_kind
from ralphkit.agents.protocol import Agent, AgentFault, Result, Session
from ralphkit.events import AgentSaid, Emit, Notice, SessionStarted
from ralphkit.loop.budget import Budget
from ralphkit.project.brief import signs_given
from ralphkit.project.plan import Plan
from ralphkit.project.plan_parser import parse_plan
from ralphkit.project.project import Project
from ralphkit.project.prompt_parts import Prompt
from ralphkit.project.signs import Sign
from ralphkit.system.state import StateFolder, append_line
from ralphkit.system.workspace import Workspace
from ralphkit.text import listing, one_line

_MOST_FAULTS = 3


@dataclass(frozen=True)
class Ended:
    result: Result
    tree: str
    plan: Plan
    unseen_signs: list[Sign]


class Sessions:
    def __init__(self, project: Project, workspace: Workspace, budget: Budget, emit: Emit) -> None:
        self._workspace = workspace
        self._root = workspace.repository.root
        self._budget = budget
        self._emit = emit
        self._settings = project.settings

    @cached_property
    def agent(self) -> Agent:
        return agent_kind(self._settings, self._root).create(self._settings, self._root)

    def run(self, project: Project, prompt: Prompt, mode: str, item: str | None = None, attempt: int = 1) -> Ended:
        """A crash that changed nothing is the agent's fault and not the item's, so it costs no attempt."""
        if project.settings != self._settings:
            self._settings = project.settings
            vars(self).pop("agent", None)
        if prompt.shortened:
            self._emit(Notice(f"To fit `limits.prompt`, the prompt has less of: {listing(prompt.shortened)}."))
        before = self._workspace.snapshot(), self._plan(project)
        for _ in range(_MOST_FAULTS):
            self._budget.check()
            session = self._open(project, prompt, mode, item, attempt)
            result = self.agent.run(session)
            if result.message.strip():
                self._emit(AgentSaid(one_line(result.message, 500)))
            after = self._workspace.snapshot(), self._plan(project)
            if result.crash:
                self._emit(Notice(f"The agent {one_line(result.crash, 200)}"))
            if not result.crash or after != before:
                return Ended(result, *after, session.unseen_signs)
        raise AgentFault(
            f"The agent failed {_MOST_FAULTS} times in a row. It {result.crash}\n"
            "Check `command` in ralphkit.yaml, and that it works by itself with a prompt on stdin."
        )

    def _open(self, project: Project, prompt: Prompt, mode: str, item: str | None, attempt: int) -> Session:
        transcript = StateFolder(self._root).new_transcript(f"{mode}-{item}" if item else mode)

        def transcribe(entry: dict[str, object]) -> None:
            append_line(transcript, json.dumps(entry))

        transcribe({"format": 1, "mode": mode, "item": item, "attempt": attempt, "prompt": prompt.text})
        self._emit(SessionStarted(mode, item, prompt.tokens, str(transcript.relative_to(self._root))))
        given = signs_given(prompt, project.signs)
        return Session(
            mode=mode,
            item=item,
            attempt=attempt,
            prompt=prompt,
            settings=project.settings,
            workspace=self._workspace.path,
            env=self._workspace.environment(),
            unseen_signs=[sign for sign in project.signs if sign not in given],
            meter=self._budget,
            emit=self._emit,
            transcribe=transcribe,
        )

    def _plan(self, project: Project) -> Plan:
        """The workspace's copy, whatever the agent has done to it."""
        file = self._workspace.path / project.plan.path
        return parse_plan(project.plan.path, file.read_bytes().decode(errors="replace") if file.is_file() else "")
