"""The loop of the built-in agents: ask the model, run its tool calls, and repeat until it has none."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Protocol

from ralphkit.agents.protocol import AgentFault, Result, Session
from ralphkit.agents.tools import MOST_CHARACTERS, Bash, Bench, Edit, ToolError, Write, parse_call
from ralphkit.events import AgentSaid, SignShown, ToolCalled
from ralphkit.keys import redact
from ralphkit.project.signs import Sign, signs_over
from ralphkit.text import clip, count_tokens, duration, one_line

_BACK_OFF_SECONDS = (1, 2, 5, 15, 30, 60, 120, 300)
CONTEXT_FULL = "filled the model's context"
_HAND_OVER = (
    "\n\n[From the runner: your context is nearly full. Call no more tools. Answer with a hand-over note for a fresh "
    "session, which has your prompt and your files: what is done, what is left, and what you have learned.]"
)


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    input: Mapping[str, object]


@dataclass(frozen=True)
class Answer:
    id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Turn:
    text: str
    calls: Sequence[Call] = ()
    # Set if the model cannot go on.
    cut_short: str | None = None
    # The size of the conversation with this turn.
    tokens: int = 0


class PassingFault(Exception):
    """The same request may work later. `seconds` is the provider's own word on when."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Conversation(Protocol):
    def next_turn(self) -> Turn: ...

    def answer(self, answers: Sequence[Answer]) -> None: ...


class ToolLoop:
    def __init__(self, session: Session, conversation: Conversation) -> None:
        self._session = session
        self._conversation = conversation
        self._deadline = time.monotonic() + session.settings.limits.session

    def run(self) -> Result:
        session = self._session
        has_worked = is_handing_over = False
        while True:
            turn = self._next_turn()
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
            answers = [self._answer(call, shown) for call in turn.calls]
            has_worked = True
            size = turn.tokens + sum(count_tokens(answer.text) for answer in answers)
            if is_handing_over := size >= session.settings.limits.context:
                answers[-1] = replace(answers[-1], text=answers[-1].text + _HAND_OVER)
            session.transcribe({"answers": [asdict(answer) for answer in answers]})
            if time.monotonic() > self._deadline:
                return Result(
                    turn.text, f"ran past its limit of {duration(session.settings.limits.session)}", timed_out=True
                )
            self._conversation.answer(answers)
            session.unseen_signs[:] = [sign for sign in session.unseen_signs if sign not in shown]

    def _next_turn(self) -> Turn:
        back_off = iter(_BACK_OFF_SECONDS)
        while True:
            self._session.meter.check()
            try:
                return self._conversation.next_turn()
            except PassingFault as fault:
                seconds = fault.seconds or next(back_off, None)
                if seconds is None:
                    raise AgentFault(f"The provider keeps failing: {fault}. Run this again later.") from None
                self._session.meter.wait(seconds, str(fault))
                self._deadline += seconds

    def _answer(self, call: Call, shown: list[Sign]) -> Answer:
        session = self._session
        subject = next((call.input[key] for key in ("command", "pattern", "path") if key in call.input), "")
        session.emit(ToolCalled(call.tool, one_line(str(subject), 200)))
        seconds = min(session.settings.limits.gate, self._deadline - time.monotonic(), session.meter.seconds_left())
        bench = Bench(session.workspace, session.env, seconds)
        signs = ""
        try:
            tool = parse_call(call.tool, call.input)
            paths = [] if isinstance(tool, Bash) else [bench.locate(tool.path).relative_to(session.workspace)]
            unseen = signs_over(session.unseen_signs, map(str, paths))
            signs = "".join(self._show(sign, shown) for sign in unseen if sign not in shown)
            if unseen and isinstance(tool, Write | Edit):
                raise ToolError("Nothing was written yet. This folder has signs: follow them, and call again.")
            return Answer(call.id, redact(tool.run(bench) + signs))
        except (ToolError, OSError, ValueError) as error:
            return Answer(call.id, redact(f"{error}{signs}"), is_error=True)

    def _show(self, sign: Sign, shown: list[Sign]) -> str:
        shown.append(sign)
        self._session.emit(SignShown(sign.path))
        return "\n\n" + clip(str(sign), MOST_CHARACTERS)
