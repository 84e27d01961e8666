"""Defines the interface of an agent: the session that it is given, and the result that it returns."""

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
from ralphkit.text import one_line

T = TypeVar("T")
# These modes keep all that a session changes. Any other keeps only a part of it, or nothing.
BUILDING_MODES = ("build", "loop")


class Meter(Protocol):
    """Counts what a session spends, and holds it to the run's limits."""

    def check(self) -> None:
        """Raise LimitReached if the run may spend no more."""

    def add(self, usage: Usage) -> None: ...

    def seconds_left(self) -> float: ...

    def dollars_left(self) -> float: ...

    def wait(self, seconds: float, reason: str) -> None:
        """Sleep within the run's time limit, and show the user why. Other jobs wait too."""

    def call(self, model: Callable[[], T]) -> T:
        """Call the model, once the limits and the other jobs allow it."""


@dataclass(frozen=True)
class Session:
    """Holds all that an agent gets for one session: the prompt, a shell in the workspace, and ways to report."""

    mode: str
    item: str | None
    attempt: int
    prompt: Prompt
    settings: Settings
    shell: Shell
    # These signs are not in the prompt. An agent that can show them as it works removes each one that it has shown.
    unseen_signs: list[Sign]
    meter: Meter
    emit: Emit
    transcribe: Callable[[dict[str, object]], None]
    # This runs `setup` if a manifest has changed, and returns what to tell the model about that.
    catch_up: Callable[[], str]

    @property
    def workspace(self) -> Path:
        return self.shell.policy.workspace

    @property
    def model(self) -> str | None:
        return self.settings.model_for(self.mode)

    def run(self, command: str, stdin: str | bytes = "", listener: Listener | None = None) -> Finished:
        """Run a shell command in the sandbox, for at most as long as a session may take."""
        limits = self.settings.limits
        timeout = min(limits.session, self.meter.seconds_left())
        return self.shell.run(command, timeout=timeout, idle=limits.idle, stdin=stdin, listener=listener)


@dataclass(frozen=True)
class Result:
    """Tells how a session ended. `message` is the agent's last message."""

    message: str
    # This says why the session ended before the agent had finished. It completes the words "the session …".
    cut_short: str | None = None
    # This says how the agent's process failed. Its work is unfinished, and if it has done none the agent is at fault.
    crash: str | None = None
    # This says how the agent's process hung or failed after it had given its answer.
    hang: str | None = None
    timed_out: bool = False
    # This is true if the session ran out of context. `message` is then a hand-over note for a fresh session.
    hands_over: bool = False
    # This says which tool the agent's CLI refused it, and the remedy. It counts as a fault if nothing has changed.
    refusal: str | None = None

    @property
    def mishap(self) -> str | None:
        """Return why the session was cut short or how it crashed, or None if it did neither."""
        return self.cut_short or self.crash

    @property
    def unfinished(self) -> str | None:
        """Return the mishap as one line that completes the words "the session …"."""
        return self.mishap and one_line(self.mishap, 300)


class Agent(ABC):
    """Runs sessions. Every agent is a subclass, whether it comes with ralphkit or is a plug-in."""

    # This is false for an agent that can never tell what a session has cost.
    reports_usage = True

    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings = settings
        # The commands of this agent's sessions run in this sandbox.
        self.sandbox = sandbox_for(settings, root)

    def describe(self) -> str:
        """Describe what will run and which credential pays, for a run's first lines."""
        return "a plug-in"

    def unconfined(self) -> Sequence[str]:
        """Return one sentence for each way in which the sandbox does not confine this agent."""
        return [
            f"The agent `{self.settings.agent}` is not confined, since it is code in ralphkit's own process. "
            "Only the commands that it runs through its session are, and those have the network."
        ]

    @abstractmethod
    def run(self, session: Session) -> Result: ...
