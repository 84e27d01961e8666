"""Starting a fresh session in the workspace, and telling a broken agent from a failed attempt."""

import json
from dataclasses import dataclass
from functools import cached_property

from ralphkit.agents import agent_kind
from ralphkit.agents.protocol import Agent, AgentFault, Result, Session
from ralphkit.events import AgentSaid, Emit, Notice, Remark, SessionStarted
from ralphkit.keys import redact
from ralphkit.loop.budget import Budget
from ralphkit.loop.tidy import Tidying
from ralphkit.project.brief import signs_given, with_hand_over
from ralphkit.project.files import MOST_BYTES
from ralphkit.project.plan import Plan
from ralphkit.project.plan_parser import parse_plan
from ralphkit.project.project import Project
from ralphkit.project.prompt_parts import Prompt
from ralphkit.project.signs import Sign
from ralphkit.system.state import StateFolder, append_line
from ralphkit.system.workspace import Workspace
from ralphkit.text import listing, one_line

_MOST_FAULTS = 3
_MOST_HAND_OVERS = 4


@dataclass(frozen=True)
class Ended:
    result: Result
    tree: str
    plan: Plan
    unseen_signs: list[Sign]
    # What it did that was taken out again, and its new files that git ignores.
    refusals: list[str]
    ignored: list[str]

    @property
    def is_whole(self) -> bool:
        return not (self.result.cut_short or self.result.crash)


class Sessions:
    def __init__(self, project: Project, workspace: Workspace, budget: Budget, emit: Emit) -> None:
        self._workspace = workspace
        self._root = workspace.repository.root
        self._state = StateFolder(self._root)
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
            tidying = Tidying(self._workspace, project.settings.limits)
            try:
                result, unseen = self._relay(project, prompt, mode, item, attempt)
            finally:
                tidying.run()
            after = self._workspace.snapshot(), self._plan(project)
            if result.crash:
                self._workspace.require_space()
                self._emit(Notice(f"The agent {one_line(result.crash, 200)}"))
            if not result.crash or after != before:
                if mode == "build" and (ending := result.crash or result.hang) and not result.cut_short:
                    self._emit(
                        Remark("abrupt", item, f"Its work was verified, though the agent {one_line(ending, 100)}")
                    )
                return Ended(result, *after, unseen, tidying.refusals, tidying.ignored_and_removed)
        raise AgentFault(
            f"The agent failed {_MOST_FAULTS} times in a row. It {result.crash}\n"
            "Check `command` in ralphkit.yaml, and that it works by itself with a prompt on stdin."
        )

    def _relay(
        self, project: Project, prompt: Prompt, mode: str, item: str | None, attempt: int
    ) -> tuple[Result, list[Sign]]:
        """One session, or several if each hands over to the next. Also returns the signs that none has seen."""
        opening, unseen = prompt, set(project.signs)
        for _ in range(_MOST_HAND_OVERS + 1):
            self._budget.check()
            session = self._open(project, prompt, mode, item, attempt)
            result = self.agent.run(session)
            unseen &= set(session.unseen_signs)
            if result.message.strip():
                self._emit(AgentSaid(one_line(result.message, 500)))
            if result.timed_out:
                self._budget.check()  # The limit may have been the run's, which costs no attempt.
            if not result.hands_over:
                break
            self._emit(Notice("The session is near `limits.context`, so a fresh one takes over."))
            prompt = with_hand_over(opening, result.message, project.settings.limits.prompt)
        return result, [sign for sign in project.signs if sign in unseen]

    def _open(self, project: Project, prompt: Prompt, mode: str, item: str | None, attempt: int) -> Session:
        transcript = self._state.new_transcript(f"{mode}-{item}" if item else mode)

        def transcribe(entry: dict[str, object]) -> None:
            append_line(transcript, redact(json.dumps(entry)))

        self._emit(SessionStarted(mode, item, prompt.tokens, str(transcript.relative_to(self._root))))
        transcribe({"format": 1, "mode": mode, "item": item, "attempt": attempt, "prompt": prompt.text})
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
        is_readable = file.is_file() and file.stat().st_size <= MOST_BYTES
        return parse_plan(project.plan.path, redact(file.read_bytes().decode(errors="replace")) if is_readable else "")
