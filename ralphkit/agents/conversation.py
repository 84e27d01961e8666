"""What the tool loop needs of a model, whoever provides it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

CONTEXT_FULL = "filled the model's context"
REFUSED = "was ended by the model's refusal"
TOO_LONG = "kept writing replies that were too long"
SMALLER_STEPS = "Your reply was too long and was discarded, and none of its tool calls ran. Work in smaller steps."


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    # A mapping, unless the model has slipped.
    input: object


@dataclass(frozen=True)
class Answer:
    id: str
    text: str
    is_error: bool = False

    @property
    def content(self) -> str:
        """As an API takes it: valid Unicode, and not blank."""
        return self.text.encode(errors="replace").decode() if self.text.strip() else "[No output.]"


@dataclass(frozen=True)
class Turn:
    text: str
    calls: Sequence[Call] = ()
    # Set if the model cannot go on. After TOO_LONG it has been told SMALLER_STEPS, and may be asked again.
    cut_short: str | None = None
    # The size of the conversation with this turn.
    tokens: int = 0


class Conversation(Protocol):
    def next_turn(self) -> Turn: ...

    def answer(self, answers: Sequence[Answer]) -> None: ...
