"""Scripted model turns, played through the real tools. No model runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from ralphkit.agents.protocol import AgentFault, Result, Session
from ralphkit.agents.tool_loop import Answer, Call, ToolLoop, Turn
from ralphkit.events import Usage
from ralphkit.project.files import read_text
from ralphkit.project.settings import Settings, settings_error
from ralphkit.project.typed_yaml import load_typed


class _Turn(msgspec.Struct, forbid_unknown_fields=True):
    say: str = ""
    calls: tuple[dict[str, str], ...] = ()


class _Session(msgspec.Struct, forbid_unknown_fields=True):
    turns: tuple[_Turn, ...]
    mode: str = "build"
    item: str | None = None
    attempt: int | None = None
    # Text that the prompt must hold.
    when: str = ""

    def fits(self, session: Session) -> bool:
        is_for_it = self.item in (None, session.item) and self.attempt in (None, session.attempt)
        return self.mode == session.mode and is_for_it and self.when in session.prompt.text


class _Script(msgspec.Struct, forbid_unknown_fields=True):
    sessions: tuple[_Session, ...]
    version: Literal["1"] = "1"


class ReplayAgent:
    def __init__(self, settings: Settings, root: Path) -> None:
        if not settings.replay or not (root / settings.replay).is_file():
            problem = "`agent: replay` needs a script. Set `replay:` to the path of one."
            raise settings_error(root, "replay" if settings.replay else "agent", problem)
        self._name = settings.replay
        self._unplayed = list(load_typed(self._name, read_text(root, self._name), _Script).sessions)

    def describe(self) -> str:
        return f"scripted turns from {self._name}; no model is running"

    def run(self, session: Session) -> Result:
        scripted = next((each for each in self._unplayed if each.fits(session)), None)
        if scripted is None:
            wanted = f" for {session.item}, attempt {session.attempt}" if session.item else ""
            raise AgentFault(f"{self._name} has no {session.mode} session left{wanted}. Add one, or use another agent.")
        self._unplayed.remove(scripted)
        session.meter.add(Usage(cost_usd=0))
        return ToolLoop(session, _Playback(scripted.turns)).run()


class _Playback:
    def __init__(self, turns: Sequence[_Turn]) -> None:
        self._turns = iter(turns)

    def next_turn(self) -> Turn:
        turn = next(self._turns, _Turn())
        calls = [
            Call(str(number), call.get("tool", ""), {key: value for key, value in call.items() if key != "tool"})
            for number, call in enumerate(turn.calls)
        ]
        return Turn(turn.say, calls)

    def answer(self, answers: Sequence[Answer]) -> None:
        """A script goes on whatever the tools say."""
