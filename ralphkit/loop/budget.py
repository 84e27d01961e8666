"""What a run has used, against its limits."""

import time

from ralphkit.errors import LimitReached
from ralphkit.events import Emit, Usage, Waiting
from ralphkit.project.settings import Limits
from ralphkit.text import duration, plural


class Budget:
    def __init__(self, limits: Limits, emit: Emit) -> None:
        self.limits = limits
        self.iterations = 0
        self.tokens = 0
        self._known_cost = 0.0
        self._all_costs_known = True
        self._started = time.monotonic()
        self._emit = emit

    @property
    def cost(self) -> float | None:
        return round(self._known_cost, 6) if self._all_costs_known else None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def add(self, usage: Usage) -> None:
        self.tokens += usage.tokens
        self._known_cost += usage.cost_usd or 0
        self._all_costs_known &= usage.cost_usd is not None
        self._emit(usage)

    def check(self) -> None:
        if self._known_cost >= self.limits.cost:
            raise _reached(f"${self.limits.cost:.2f}", "--max-cost")
        if self.seconds >= self.limits.time:
            raise _reached(duration(self.limits.time), "--max-time")

    def check_iterations(self) -> None:
        if self.iterations >= self.limits.iterations:
            raise _reached(plural(self.limits.iterations, "iteration"), "--max-iterations")

    def wait(self, seconds: float, reason: str) -> None:
        self._emit(Waiting(reason, seconds))
        time.sleep(max(0, min(seconds, self.limits.time - self.seconds)))


def _reached(limit: str, flag: str) -> LimitReached:
    return LimitReached(f"Stopped at the limit of {limit} with work left. Run again to go on, or raise it with {flag}.")
