"""Runs the loop of the built-in agents: ask the model, run its tool calls, and repeat until it makes none."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import groupby
from multiprocessing.pool import ThreadPool
from threading import Lock

from ralphkit.agents.conversation import CONTEXT_FULL, TOO_LONG, Answer, Call, Conversation, Turn
from ralphkit.agents.faults import retrying
from ralphkit.agents.protocol import Agent, Result, Session
from ralphkit.agents.tools import (
    MOST_CHARACTERS,
    READ_ONLY,
    Ask,
    Bash,
    Edit,
    ToolContext,
    ToolError,
    Write,
    parse_call,
    tools_for,
)
from ralphkit.events import AgentSaid, SignShown, ToolCalled
from ralphkit.keys import redact
from ralphkit.project.signs import Sign, signs_over
from ralphkit.prompts.item_brief import helper_prompt
from ralphkit.system.process.clock import awake_seconds
from ralphkit.text import clip, count_tokens, duration, one_line

_MOST_DISCARDED_REPLIES = 3
_HAND_OVER_REQUEST = (
    "\n\n[From the runner: your context is nearly full. Call no more tools. Answer with a hand-over note for a fresh "
    "session, which has your prompt and your files: what is done, what is left, and what you have learned.]"
)

Converse = Callable[[Session, Sequence[str]], Conversation]


class BuiltInAgent(Agent):
    """Works through ralphkit's own tools. A subclass supplies the conversation with the model."""

    @abstractmethod
    def converse(self, session: Session, tools: Sequence[str]) -> Conversation:
        """Start a conversation about the session's prompt, in which the model may call the named tools."""

    def unconfined(self) -> Sequence[str]:
        return []

    def run(self, session: Session) -> Result:
        shared = _SharedState(awake_seconds() + session.settings.limits.session)
        try:
            return _ToolLoop(session, self.converse, tools_for(session.mode), shared).run()
        finally:
            shared.is_over = True


@dataclass
class _SharedState:
    """Holds the state that a session shares with its helpers, which are the subagents and the oracle."""

    deadline: float
    # This tells helpers to stop: after Ctrl-C a helper's thread may still be waiting for the model.
    is_over: bool = False
    # A session and its helpers share a workspace, which can track only one running command.
    one_tool_at_a_time: Lock = field(default_factory=Lock)


class _ToolLoop:
    def __init__(self, session: Session, converse: Converse, tools: Sequence[str], shared: _SharedState) -> None:
        self._session, self._converse, self._tools, self._shared = session, converse, tools, shared
        self._conversation = converse(session, tools)

    def run(self) -> Result:
        session = self._session
        has_worked = is_handing_over = False
        while True:
            turn = self._next_turn()
            if self._shared.is_over:
                return Result("")
            session.transcribe({"said": turn.text, "calls": [asdict(call) for call in turn.calls]})
            # A prompt that fills the context by itself would fill the next session's too.
            if is_handing_over or (turn.cut_short == CONTEXT_FULL and has_worked):
                return Result(turn.text, CONTEXT_FULL, hands_over=True)
            if turn.cut_short or not turn.calls:
                return Result(turn.text, turn.cut_short)
            if turn.text:
                session.emit(AgentSaid(one_line(turn.text, 500)))
            # The model sees no answer until all of this turn's calls have run, so a sign counts as seen only then.
            shown: list[Sign] = []
            answers = self._answer_all(turn.calls, shown)
            has_worked = True
            size = turn.tokens + sum(count_tokens(answer.text) for answer in answers)
            if is_handing_over := size >= session.settings.limits.context:
                answers[-1] = replace(answers[-1], text=answers[-1].text + _HAND_OVER_REQUEST)
            session.transcribe({"answers": [asdict(answer) for answer in answers]})
            if awake_seconds() > self._shared.deadline:
                return Result(
                    turn.text, f"ran past its limit of {duration(session.settings.limits.session)}", timed_out=True
                )
            self._conversation.answer(answers)
            session.unseen_signs[:] = [sign for sign in session.unseen_signs if sign not in shown]

    def _next_turn(self) -> Turn:
        def once_allowed(since: float) -> Turn:
            self._shared.deadline += awake_seconds() - since  # Waiting for other jobs does not use up the session.
            return self._conversation.next_turn()

        def ask() -> Turn:
            return self._session.meter.call(partial(once_allowed, awake_seconds()))

        def wait(seconds: float, reason: str) -> None:
            self._session.meter.wait(seconds, reason)
            self._shared.deadline += seconds

        for _ in range(_MOST_DISCARDED_REPLIES):
            if (turn := retrying(ask, wait)).cut_short != TOO_LONG:
                break
        return turn

    def _answer_all(self, calls: Sequence[Call], shown: list[Sign]) -> list[Answer]:
        """Run the calls in order, except that consecutive subagent calls run at the same time."""
        answers: list[Answer] = []
        for are_subagents, group in groupby(calls, lambda call: call.tool == "subagent"):
            if are_subagents:
                # A ThreadPool's threads, unlike an executor's, do not hold up the exit after Ctrl-C.
                with ThreadPool(self._session.settings.limits.subagents) as pool:
                    answers += pool.map(lambda call: self._answer(call, shown), list(group), chunksize=1)
            else:
                answers += [self._answer(call, shown) for call in group]
        return answers

    def _answer(self, call: Call, shown: list[Sign]) -> Answer:
        session, notes = self._session, ""
        session.emit(ToolCalled.of(call.tool, call.input))
        try:
            tool = parse_call(call.tool, call.input, self._tools)
            if isinstance(tool, Ask):
                return Answer(call.id, redact(self._ask_helper(call, tool.question)))
            paths = [] if isinstance(tool, Bash) else [self._place().locate(tool.path).relative_to(session.workspace)]
            unseen = signs_over(session.unseen_signs, map(str, paths))
            notes = "".join(self._show_sign(sign, shown) for sign in unseen if sign not in shown)
            if unseen and isinstance(tool, Write | Edit):
                raise ToolError("Nothing was written yet. This folder has signs: follow them, and call again.")
            notes += session.catch_up() if isinstance(tool, Bash) else ""
            with self._shared.one_tool_at_a_time:
                return Answer(call.id, redact(tool.run(self._place()) + notes))
        except (ToolError, OSError, ValueError) as error:
            return Answer(call.id, redact(f"{error}{notes}"), is_error=True)

    def _ask_helper(self, call: Call, question: str) -> str:
        """Put a question to a helper in a conversation of its own, and return only the helper's last message."""
        session = self._session
        helper = replace(
            session,
            mode=call.tool,
            prompt=helper_prompt(call.tool, question),
            unseen_signs=[],
            transcribe=lambda entry: session.transcribe({call.tool: call.id, "entry": entry}),
        )
        result = _ToolLoop(helper, self._converse, READ_ONLY, self._shared).run()
        answer = clip(result.message, MOST_CHARACTERS)
        if result.cut_short:
            raise ToolError(f"{answer}\n[The {call.tool} {result.cut_short}. Ask for less at once.]".lstrip())
        return answer

    def _place(self) -> ToolContext:
        session = self._session
        left = self._shared.deadline - awake_seconds()
        return ToolContext(session.shell, min(session.settings.limits.gate, left, session.meter.seconds_left()))

    def _show_sign(self, sign: Sign, shown: list[Sign]) -> str:
        shown.append(sign)
        self._session.emit(SignShown(sign.path))
        return "\n\n" + clip(str(sign), MOST_CHARACTERS)
