"""Reading a CLI's stream of JSON lines as it comes. A subclass knows the shapes of one maker's."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

from ralphkit.agents.faults import AgentFault, PassingFault, will_pass
from ralphkit.agents.protocol import Session
from ralphkit.events import AgentSaid, Notice, ToolCalled, Usage, Waiting
from ralphkit.system.process.runner import Finished
from ralphkit.text import MEGABYTE, clip, one_line, printable

# For a limit whose end is not told. Asking again costs nothing.
SECONDS_OF_AN_UNTOLD_LIMIT = 300
_SECONDS_TO_EXIT = 15
_SECONDS_OF_RETRIES = 90
_SECONDS_OF_A_HICCUP = 3
_LONGEST_LINE = 16 * MEGABYTE
_MOST_TRANSCRIBED = 20 * MEGABYTE


class Stream(ABC):
    # Whether silence after a failed request means that it is waiting. If not, its next try may be under way.
    retries_in_silence = False
    # How the lines start that only repeat others, piece by piece.
    not_worth_keeping: tuple[str, ...] = ()

    def __init__(self, session: Session, program: str, how_to_log_in: str, each_second: Callable[[], None]) -> None:
        self.session, self._each_second = session, each_second
        self._program, self._how_to_log_in = program, how_to_log_in
        self.message = ""
        self.fault: Exception | None = None
        self.cut_short: str | None = None
        self.refused: list[str] = []
        self.has_lingered = False
        # Whether the model has done something whose cost is not yet known.
        self.owes = False
        self._over_at = self._trouble_at = inf
        self._trouble, self._has_told = PassingFault(""), False
        self._patience = min(_SECONDS_OF_RETRIES, session.settings.limits.idle / 2)
        self._ticked = time.monotonic()
        self._rests, self._transcribed = [b"", b""], 0

    @abstractmethod
    def read(self, event: dict[str, Any]) -> None:
        """An event of a shape that it does not know is passed over."""

    def read_error(self, line: str) -> None:  # noqa: B027
        """A line of stderr."""

    @property
    def is_over(self) -> bool:
        return self._over_at < inf

    def hear(self, chunk: bytes, is_error: bool) -> None:
        *lines, rest = (self._rests[is_error] + chunk).split(b"\n")
        self._rests[is_error] = rest if len(rest) < _LONGEST_LINE else b""
        for line in (line.decode(errors="replace") for line in lines if line):
            self._transcribe("stderr" if is_error else "stdout", line)
            if is_error:
                self.read_error(printable(line[:5000]))
            elif line.startswith("{"):
                # What lacks a key or has another type is of an unknown shape too.
                with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    self.read(json.loads(line))

    def has_heard_enough(self) -> bool:
        now = time.monotonic()
        if now - self._ticked > 1:
            self._ticked = now
            self._each_second()
        if now - self._trouble_at > self._patience and self.retries_in_silence:
            self.fault = self.fault or self._trouble
        elif now - self._trouble_at > _SECONDS_OF_A_HICCUP and not self._has_told:
            self._has_told = True
            self.session.emit(Waiting(f"{self._trouble}, and is trying again", self._patience))
        self.has_lingered = now - self._over_at > _SECONDS_TO_EXIT
        return self.has_lingered or (self.fault is not None and not self.is_over)

    def close(self, finished: Finished) -> None:
        for is_error in (False, True):
            self.hear(b"\n", is_error)
        self.session.transcribe({"exit_code": finished.code})

    def report_unknown_cost(self) -> None:
        if self.owes:  # It was ended before it could say.
            self.session.meter.add(Usage(cost_usd=None))
            self.session.emit(
                Notice(f"{self._program} has not told all that this cost, so the cost limit may not hold.")
            )

    def goes_on(self) -> None:
        self._over_at = self._trouble_at = inf
        self._has_told = False

    def ends(self) -> None:
        self._over_at, self._trouble_at = time.monotonic(), inf

    def says(self, text: str) -> None:
        self._show_message()
        self.message = clip(text, MEGABYTE)
        self.goes_on()

    def calls(self, tool: str, arguments: object) -> None:
        self.says("")
        self.session.emit(ToolCalled.of(tool, arguments))

    def retries(self, reason: str, seconds: float | None = None) -> None:
        """The CLI tries again by itself, which saves the session. If that takes long, the runner does the waiting."""
        self._trouble = PassingFault(self._quoted(reason), seconds)
        self._trouble_at = min(self._trouble_at, time.monotonic())
        if time.monotonic() - self._trouble_at > self._patience:
            self.fault = self._trouble

    def hits_limit(self, reason: str, seconds: float | None) -> None:
        """A reset that is due by our clock may not be by the provider's."""
        is_told = seconds is not None and seconds > 0
        self.fault = PassingFault(self._quoted(reason), seconds if is_told else SECONDS_OF_AN_UNTOLD_LIMIT)

    def fails(self, status: int, reason: str) -> None:
        """By the HTTP status that the failure has, or that it amounts to."""
        remedy = {
            401: self._how_to_log_in,
            402: "Check the account's credit and spend limit.",
            403: self._how_to_log_in,
            404: f"Set `model` in ralphkit.yaml to one that {self._program} knows.",
        }.get(status, f"Check its login and `model` in ralphkit.yaml, and that {self._program} works by itself.")
        text = self._quoted(reason)
        self.fault = PassingFault(text) if will_pass(status) else AgentFault(f"{text}. {remedy}")

    def _quoted(self, reason: str) -> str:
        return f"{self._program} says: {one_line(reason, 400).rstrip('.')}"

    def _show_message(self) -> None:
        """Only once more follows, since the runner shows the last."""
        if self.message.strip():
            self.session.emit(AgentSaid(one_line(self.message, 500)))

    def _transcribe(self, channel: str, line: str) -> None:
        if self._transcribed < _MOST_TRANSCRIBED and not line.startswith(self.not_worth_keeping):
            kept = clip(printable(line), 30_000)
            self._transcribed += len(kept) + 1000
            self.session.transcribe({channel: kept})
