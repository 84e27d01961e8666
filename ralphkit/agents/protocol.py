"""What an agent is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from ralphkit.events import Emit, Usage
from ralphkit.project.settings.keys import Settings
from ralphkit.project.signs import Sign
from ralphkit.prompts.parts import Prompt
from ralphkit.sandbox.choice import sandbox_for
from ralphkit.sandbox.shell import Shell
from ralphkit.system.process.runner import Finished, Listener

T = TypeVar("T")
# What a session changes in any other mode is kept only in part, or not at all.
BUILDING_MODES = ("build", "loop")


class Meter(Protocol):
    def check(self) -> None:
        """Raise LimitReached if the run may spend no more."""

    def add(self, usage: Usage) -> None: ...

    def seconds_left(self) -> float: ...

    def dollars_left(self) -> float: ...

    def wait(self, seconds: float, reason: str) -> None:
        """Sleep where the user can see it, within the run's time limit. Other jobs wait too."""

    def call(self, model: Callable[[], T]) -> T:
        """Ask the model, once the limits and the other jobs allow it."""


@dataclass(frozen=True)
class Session:
    mode: str
    item: str | None
    attempt: int
    prompt: Prompt
    settings: Settings
    shell: Shell
    # The signs that the prompt lacks. An agent that can show them as it goes takes out those that it has shown.
    unseen_signs: list[Sign]
    meter: Meter
    emit: Emit
    transcribe: Callable[[dict[str, object]], None]
    # Runs `setup` if a manifest has changed, and returns what to tell the model about that.
    catch_up: Callable[[], str]

    @property
    def workspace(self) -> Path:
        return self.shell.policy.workspace

    @property
    def model(self) -> str | None:
        return self.settings.model_for(self.mode)

    def run(self, command: str, stdin: str | bytes = "", listener: Listener | None = None) -> Finished:
        """In the sandbox, for as long as a session may take."""
        limits = self.settings.limits
        timeout = min(limits.session, self.meter.seconds_left())
        return self.shell.run(command, timeout=timeout, idle=limits.idle, stdin=stdin, listener=listener)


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
    # That its CLI refused it a tool, and what to do about that. With no change it is a fault.
    refusal: str | None = None

    @property
    def mishap(self) -> str | None:
        return self.cut_short or self.crash


class Agent(ABC):
    # This is false for an agent that can never tell what a session has cost.
    reports_usage = True

    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings = settings
        # Where its sessions' commands run.
        self.sandbox = sandbox_for(settings, root)

    def describe(self) -> str:
        """For a run's first lines: what will run, and which credential pays."""
        return "a plug-in"

    def unconfined(self) -> Sequence[str]:
        """What the sandbox does not hold of it, a sentence each."""
        return [
            f"The agent `{self.settings.agent}` is not confined, since it is code in ralphkit's own process. "
            "Only the commands that it runs through its session are, and those have the network."
        ]

    @abstractmethod
    def run(self, session: Session) -> Result: ...
