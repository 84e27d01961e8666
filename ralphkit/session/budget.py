"""Tracks what a run has used against its limits, over all its jobs. Every kind of session counts."""

from collections.abc import Callable
from threading import RLock

import msgspec

from ralphkit.cost import Cost
from ralphkit.errors import LimitReached
from ralphkit.events import Usage
from ralphkit.project.settings.keys import Limits
from ralphkit.system.process.clock import awake_seconds
from ralphkit.text import duration, plural

STOPPED = "Stopped on request with work left. Run again to go on."


class Spent(msgspec.Struct, frozen=True):
    cost: float = 0
    tokens: int = 0
    seconds: float = 0

    def first_reached(self, cost: float | None, tokens: int | None, seconds: float | None) -> tuple[str, str] | None:
        """Return the name and the formatted amount of the first of these limits that has been reached, if any."""
        if cost and self.cost >= cost:
            return "cost", f"${cost:.2f}"
        if tokens and self.tokens >= tokens:
            return "tokens", plural(tokens, "token")
        return ("time", duration(seconds)) if seconds and self.seconds >= seconds else None


class Budget:
    def __init__(self, limits: Limits, is_stopping: Callable[[], bool]) -> None:
        self.limits = limits
        self.iterations = 0
        self.tokens = 0
        # This returns true after `ralphkit stop`, when nothing new may begin.
        self.is_stopping = is_stopping
        self.cost = Cost()
        self._highest_call_cost = 0.0
        self._calls_under_way = 0
        self._started = self._held_until = awake_seconds()
        self._seconds_held = 0.0
        self._lock = RLock()

    @property
    def seconds(self) -> float:
        return awake_seconds() - self._started

    @property
    def working_seconds(self) -> float:
        """Return the run's time less its waits for the provider, which must not count against an item."""
        return self.seconds - self._seconds_held + max(0, self._held_until - awake_seconds())

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.tokens += usage.tokens
            self.cost += Cost.of(usage.cost_usd)
            self._highest_call_cost = max(self._highest_call_cost, usage.cost_usd or 0)

    def dollars_left(self) -> float:
        return self.limits.cost - self.cost.known

    def seconds_left(self) -> float:
        return self.limits.time - self.seconds

    def check(self) -> None:
        """Raise LimitReached if the run has reached its limit on cost, tokens or time."""
        spent, limits = Spent(self.cost.known, self.tokens, self.seconds), self.limits
        if reached := spent.first_reached(limits.cost, limits.tokens, limits.time):
            raise _limit_error(reached[1], f"--max-{reached[0]}")

    def check_stop(self) -> None:
        if self.is_stopping():
            raise LimitReached(STOPPED)

    def check_iterations(self) -> None:
        self.check_stop()
        if self.iterations >= self.limits.iterations:
            raise _limit_error(plural(self.limits.iterations, "iteration"), "--max-iterations")

    def take_iteration(self) -> int:
        """Count one more iteration and return its number, or raise LimitReached."""
        with self._lock:
            self.check_iterations()
            self.check()
            self.iterations += 1
            return self.iterations

    def begin_call(self) -> bool:
        """Count a model call as under way, or return False while those under way may use up the money that is left."""
        with self._lock:
            self.check()
            fits = self._calls_under_way * self._highest_call_cost < self.dollars_left()
            self._calls_under_way += fits
            return fits

    def end_call(self) -> None:
        with self._lock:
            self._calls_under_way -= 1

    def hold(self, seconds: float) -> None:
        """Keep every job from calling the provider for that long."""
        with self._lock:
            now = awake_seconds()
            self._seconds_held += max(0, now + seconds - max(now, self._held_until))
            self._held_until = max(self._held_until, now + seconds)

    def held_for(self) -> float:
        """Return the seconds for which jobs must still wait before they call the provider."""
        seconds = min(self._held_until - awake_seconds(), self.seconds_left())
        if seconds > 0:
            self.check_stop()
        return max(0, seconds)


def _limit_error(limit: str, flag: str) -> LimitReached:
    return LimitReached(f"Stopped at the limit of {limit} with work left. Run again to go on, or raise it with {flag}.")
