"""Runs a fresh session in the workspace, and tells a broken agent from a failed attempt."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from ralphkit.agents.faults import AgentFault, PassingFault, retrying
from ralphkit.agents.protocol import BUILDING_MODES, Agent, Result, Session
from ralphkit.agents.recording import Recorder, ScriptedSession, ScriptedTurn, executed_turns
from ralphkit.agents.registry import is_built_in
from ralphkit.agents.roster import Assignment, Roster
from ralphkit.errors import InputError
from ralphkit.events import AgentSaid, Emit, Notice, Remark, SessionStarted, Usage
from ralphkit.keys import redact
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import role_of
from ralphkit.project.signs import Sign
from ralphkit.prompts.item_brief import signs_given, with_hand_over
from ralphkit.prompts.parts import Prompt
from ralphkit.sandbox.shell import Shell
from ralphkit.session.meter import BaseMeter, WaitTooLong
from ralphkit.session.relief import with_relief
from ralphkit.session.shell import shell_of_session
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.text import clip, listing, one_line, printable
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.setup import SetupDuringSession
from ralphkit.workspace.tidy import Tidying
from ralphkit.workspace.workspace import Workspace

_MOST_CRASHES = 3
_MOST_HAND_OVERS = 4
MOST_LAST_WORDS = 1_500
# Given True, this makes the prompt for a built-in agent, and else for an outside one. A fallback may be either.
PromptByAgent = Callable[[bool], Prompt]


@dataclass(frozen=True)
class EndedSession:
    """Holds a session's result, and the files and the plan as it left them."""

    result: Result
    tree: str
    plan: Plan
    unseen_signs: list[Sign]
    # These say what the session did that had to be taken out of its work.
    refusals: list[str]
    # These are its new files that git ignores, which have been removed.
    ignored: list[str]

    @property
    def ended_normally(self) -> bool:
        return not self.result.mishap

    @property
    def is_fit_to_verify(self) -> bool:
        """Say whether the session ran to its end, and nothing had to be taken out of its work."""
        return self.ended_normally and not self.refusals

    @property
    def message(self) -> str:
        """Return all of the agent's last message, fit for a terminal."""
        return printable(self.result.message).strip()

    @property
    def last_words(self) -> str:
        """Return the agent's last message, short enough for a later prompt."""
        return clip(self.message, MOST_LAST_WORDS)


@dataclass
class _Task:
    """Holds one piece of work for an agent. It takes one session, or several if each hands over to the next."""

    assignment: Assignment
    project: Project
    prompt: Prompt
    mode: str
    item: str | None
    attempt: int
    # These are the signs that none of its sessions has seen.
    unseen: list[Sign]
    # This is true if it goes on from the files of an agent that has reached a usage limit.
    takes_over: bool
    transcripts: list[str] = field(default_factory=list)

    @property
    def agent(self) -> Agent:
        return self.assignment.agent


class Transcripts(Protocol):
    def new_transcript(self, name: str) -> str:
        """Start a transcript, and return its path in the project."""

    def transcribe(self, path: str, line: str) -> None: ...


class Sessions:
    def __init__(
        self,
        roster: Roster,
        workspace: Workspace,
        meter: BaseMeter,
        emit: Emit,
        transcripts: Transcripts,
        recorder: Recorder | None = None,
    ) -> None:
        self._roster, self._workspace, self._meter, self._emit = roster, workspace, meter, emit
        self._transcripts, self._recorder = transcripts, recorder

    def run(
        self,
        project: Project,
        prompt: Prompt | PromptByAgent,
        mode: str,
        item: str | None = None,
        attempt: int = 1,
        model: str | None = None,
    ) -> EndedSession:
        """Run a session on the prompt, and return what it left behind. `model` is the one that its item asks for."""
        candidates = self._roster.candidates(project.settings, mode, attempt, model)
        before = self._work_so_far(project)

        def work(assignment: Assignment) -> EndedSession:
            own = prompt(is_built_in(assignment.settings)) if callable(prompt) else prompt
            if own.shortened:
                self._emit(Notice(f"To fit `limits.prompt`, the prompt has less of: {listing(own.shortened)}."))
            if takes_over := self._workspace.tree != before[0]:
                own = with_hand_over(own, "", project.settings.limits.prompt)
            task = _Task(assignment, project, own, mode, item, attempt, list(project.signs), takes_over)
            result, tidying = self._run_despite_crashes(task)
            after = self._work_so_far(project)
            if result.refusal and mode in BUILDING_MODES and after == before:
                raise AgentFault(result.refusal)
            if mode == "build" and result.hang and not result.mishap:
                ending = one_line(result.hang, 100)
                self._emit(Remark("abrupt", item, f"Its work is checked as usual, though the agent {ending}"))
            self._record(task, result, before[0], after[0])
            return EndedSession(result, *after, task.unseen, tidying.refusals, tidying.ignored_and_removed)

        return with_relief(self._roster, candidates, self._meter, self._emit, work)

    def _run_despite_crashes(self, task: _Task) -> tuple[Result, Tidying]:
        """Run the task again after a crash that changed nothing, which is the agent's fault and costs no attempt."""
        before = self._work_so_far(task.project)
        for _ in range(_MOST_CRASHES):
            result, tidying = self._run_and_tidy(task)
            if result.crash:
                self._workspace.require_space()
                self._emit(Notice(f"The agent {one_line(result.crash, 200)}"))
            if not result.crash or self._work_so_far(task.project) != before:
                return result, tidying
        raise AgentFault(f"The agent failed {_MOST_CRASHES} times in a row. It {result.crash}\n{_remedy(task.agent)}")

    def _run_and_tidy(self, task: _Task) -> tuple[Result, Tidying]:
        tidying = Tidying(self._workspace, task.project.settings.limits, task.project.loop_files)
        is_building = task.mode in BUILDING_MODES
        catches_up = is_building and is_built_in(task.agent.settings)
        catch_up = (
            SetupDuringSession(Commands(self._workspace, task.project.settings, self._emit), tidying)
            if catches_up
            else lambda: ""
        )
        opening = shell_of_session(self._workspace, task.assignment, task.mode, task.item, task.attempt, self._emit)
        try:
            with opening as shell:
                return self._run_with_hand_overs(task, shell, catch_up), tidying
        finally:
            tidying.run()
            if not is_building:
                tidying.remove_changed_ignored_files(but=task.project.private_files)

    def _run_with_hand_overs(self, task: _Task, shell: Shell, catch_up: Callable[[], str]) -> Result:
        """Run the task's session, and a fresh one whenever a session hands over because its context is nearly full."""
        prompt, budget = task.prompt, task.project.settings.limits.prompt

        def run_one() -> Result:
            self._meter.wait_while_held()
            self._meter.check()
            session = self._open(task, prompt, shell, catch_up)
            with self._noting_unknown_cost(task.agent):
                result = task.agent.run(session)
            task.unseen = [sign for sign in task.unseen if sign in session.unseen_signs]
            return result

        def wait(seconds: float, reason: str) -> None:
            nonlocal prompt
            if any(self._workspace.unsaved()):
                prompt = with_hand_over(task.prompt, "", budget)
            self._meter.wait(seconds, reason)

        for _ in range(_MOST_HAND_OVERS + 1):
            result = retrying(run_one, wait)
            if result.message.strip():
                self._emit(AgentSaid(one_line(result.message, 500)))
            if result.timed_out:
                self._meter.check()  # The limit may have been the run's, which costs no attempt.
            if not result.hands_over:
                break
            self._emit(Notice("The session is near `limits.context`, so a fresh one takes over."))
            prompt = with_hand_over(task.prompt, result.message, budget)
        return result

    @contextmanager
    def _noting_unknown_cost(self, agent: Agent) -> Iterator[None]:
        """Record the cost of a session as unknown, and not as zero, if its agent reports none."""
        reports, may_have_cost = self._meter.reports, True
        if not agent.reports_usage:  # This is recorded first, so that it holds even if the run is killed.
            self._meter.add(Usage(cost_usd=None))
        try:
            yield
        except BaseException as error:
            # A provider's refusal costs nothing, and a built-in agent has reported every call up to this point.
            may_have_cost = not (
                isinstance(error, AgentFault | PassingFault | WaitTooLong) or is_built_in(agent.settings)
            )
            raise
        finally:
            if may_have_cost and self._meter.reports == reports:
                self._meter.add(Usage(cost_usd=None))

    def _open(self, task: _Task, prompt: Prompt, shell: Shell, catch_up: Callable[[], str]) -> Session:
        mode, item, attempt, signs = task.mode, task.item, task.attempt, task.project.signs
        task.transcripts.append(transcript := self._transcripts.new_transcript(f"{mode}-{item}" if item else mode))

        def transcribe(entry: dict[str, object]) -> None:
            self._transcripts.transcribe(transcript, redact(json.dumps(entry)))

        settings, worker = task.project.settings, task.assignment
        is_the_usual = worker.model == settings.model_for(mode) and not getattr(settings.agents, role_of(mode), None)
        is_the_only_one = is_the_usual and not (settings.fallback or settings.models.ladder_of(mode)[1:])
        self._emit(SessionStarted(mode, item, prompt.tokens, transcript, "" if is_the_only_one else worker.name))
        transcribe({"format": 1, "mode": mode, "item": item, "attempt": attempt, "prompt": prompt.text})
        given = signs_given(prompt, signs)
        return Session(
            mode=mode,
            item=item,
            attempt=attempt,
            prompt=prompt,
            settings=worker.settings,
            shell=shell,
            unseen_signs=[sign for sign in signs if sign not in given],
            meter=self._meter,
            emit=self._emit,
            transcribe=transcribe,
            catch_up=catch_up,
        )

    def _record(self, task: _Task, result: Result, before: str, after: str) -> None:
        """Add the session to the recording, if one is being made. `before` and `after` are trees."""
        if not self._recorder:
            return
        root = self._workspace.repository.root
        # Turns would lack the work that a task has taken over, so that is recorded as a patch too.
        is_patch = task.takes_over or not is_built_in(task.agent.settings) or task.agent.settings.agent == "replay"
        self._recorder.add(
            ScriptedSession(
                mode=task.mode,
                item=task.item,
                patch=self._workspace.repository.patch(before, after) if is_patch else "",
                signs=tuple(sign.path for sign in task.project.signs if is_patch and sign not in task.unseen),
                turns=(
                    *(() if is_patch else executed_turns([root / path for path in task.transcripts])),
                    ScriptedTurn(result.message),
                ),
                cut_short=result.unfinished,
            )
        )

    def _work_so_far(self, project: Project) -> tuple[str, Plan]:
        """Return the workspace's tree and its plan, which may be a file that git does not track."""
        return self._workspace.tree, self._read_plan(project)

    def _read_plan(self, project: Project) -> Plan:
        """Read the workspace's copy of the plan, whatever the agent has done to it. A parse error goes into `fault`."""
        file = self._workspace.file(project.plan.path)
        is_readable = file.is_file() and file.stat().st_size <= MOST_BYTES
        text = redact(file.read_bytes().decode(errors="replace")) if is_readable else ""
        try:
            return project.plan.with_text(text)
        except InputError as error:
            return Plan(project.plan.path, text, project.plan.format, fault=str(error) if text.strip() else "")


def _remedy(agent: Agent) -> str:
    if agent.settings.agent != "command":
        return f"Check that {agent.settings.agent} works by itself, and run `ralphkit doctor`."
    remedy = "Check `command` in ralphkit.yaml, and that it works by itself with a prompt on stdin."
    hidden = " The sandbox hides your files and variables, but for its `read`, `login` and `agent_env`."
    return remedy + hidden * agent.sandbox.confines
