"""What an agent is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ralphkit.errors import RalphkitError
from ralphkit.events import Emit, Usage
from ralphkit.project.prompt_parts import Prompt
from ralphkit.project.settings import Settings
from ralphkit.project.signs import Sign


class Meter(Protocol):
    def check(self) -> None:
        """Raise LimitReached if the run may spend no more."""

    def add(self, usage: Usage) -> None: ...

    def seconds_left(self) -> float: ...

    def wait(self, seconds: float, reason: str) -> None:
        """Sleep where the user can see it, within the run's time limit."""


@dataclass(frozen=True)
class Session:
    mode: str
    item: str | None
    attempt: int
    prompt: Prompt
    settings: Settings
    workspace: Path
    env: dict[str, str]
    # The signs that the prompt lacks. An agent that can show them as it goes takes out those that it has shown.
    unseen_signs: list[Sign]
    meter: Meter
    emit: Emit
    transcribe: Callable[[dict[str, object]], None]


@dataclass(frozen=True)
class Result:
    message: str
    # Why the session ended before the agent had finished.
    cut_short: str | None = None
    # How the agent's process failed. That alone proves nothing, but with no change it is a fault.
    crash: str | None = None
    # How it was found to hang, after it had said something.
    hang: str | None = None
    timed_out: bool = False
    # It was cut short by its context, and its message is a note for a fresh session.
    hands_over: bool = False


class AgentFault(RalphkitError):
    """No session can work until a person has seen to it."""


class Agent(Protocol):
    def describe(self) -> str:
        """For a run's first lines: what will run, and which credential pays."""

    def run(self, session: Session) -> Result: ...
