"""What a run and its current item have used, against their limits. Every kind of session counts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from threading import Lock

import msgspec

from ralphkit.errors import LimitReached
from ralphkit.events import Emit, Usage, Waiting
from ralphkit.project.settings import Limits
from ralphkit.text import duration, plural


class Spent(msgspec.Struct, frozen=True):
    cost: float = 0
    tokens: int = 0
    seconds: float = 0

    def plus(self, other: "Spent", times: int = 1) -> "Spent":
        return Spent(
            self.cost + times * other.cost, self.tokens + times * other.tokens, self.seconds + times * other.seconds
        )


class ItemLimitReached(Exception):
    """It blocks the item, and the run goes on."""


class Budget:
    def __init__(self, limits: Limits, emit: Emit) -> None:
        self.limits = limits
        self.iterations = 0
        self.tokens = 0
        self.reports = 0
        self._known_cost = 0.0
        self._all_costs_known = True
        self._started = time.monotonic()
        self._waited = self._waited_until = 0.0
        # Added to the run's use, it gives the current item's.
        self._item_offset: Spent | None = None
        self._emit = emit
        self._adding = Lock()

    @property
    def cost(self) -> float | None:
        return round(self._known_cost, 6) if self._all_costs_known else None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def item_spent(self) -> Spent:
        return self._spent.plus(self._item_offset) if self._item_offset else Spent()

    @contextmanager
    def for_item(self, so_far: Spent) -> Iterator[None]:
        self._item_offset = so_far.plus(self._spent, -1)
        try:
            yield
        finally:
            self._item_offset = None

    def add(self, usage: Usage) -> None:
        with self._adding:
            self.reports += 1
            self.tokens += usage.tokens
            self._known_cost += usage.cost_usd or 0
            self._all_costs_known &= usage.cost_usd is not None
        self._emit(usage)

    def dollars_left(self) -> float:
        of_item = (self.limits.item_cost or inf) - self.item_spent.cost if self._item_offset else inf
        return min(self.limits.cost - self._known_cost, of_item)

    def seconds_left(self) -> float:
        of_item = (self.limits.item_time or inf) - self.item_spent.seconds if self._item_offset else inf
        return min(self.limits.time - self.seconds, of_item)

    def check(self) -> None:
        limits = self.limits
        run = Spent(self._known_cost, self.tokens, self.seconds)
        if reached := _first_reached(run, limits.cost, limits.tokens, limits.time):
            raise _run_ends(reached[1], f"--max-{reached[0]}")
        if reached := _first_reached(self.item_spent, limits.item_cost, limits.item_tokens, limits.item_time):
            raise ItemLimitReached(f"it has used up the {reached[1]} of `limits.item_{reached[0]}`")

    def check_iterations(self) -> None:
        if self.iterations >= self.limits.iterations:
            raise _run_ends(plural(self.limits.iterations, "iteration"), "--max-iterations")

    def wait(self, seconds: float, reason: str) -> None:
        """A provider's fault is not the item's, so this counts only for the run."""
        self._emit(Waiting(reason, seconds))
        seconds = max(0, min(seconds, self.limits.time - self.seconds))
        started = time.monotonic()
        time.sleep(seconds)
        with self._adding:  # Subagents may wait at the same time.
            self._waited += time.monotonic() - max(started, self._waited_until)
            self._waited_until = time.monotonic()

    @property
    def _spent(self) -> Spent:
        return Spent(self._known_cost, self.tokens, self.seconds - self._waited)


def _first_reached(
    spent: Spent, cost: float | None, tokens: int | None, seconds: float | None
) -> tuple[str, str] | None:
    """The limit's name and its amount."""
    if cost and spent.cost >= cost:
        return "cost", f"${cost:.2f}"
    if tokens and spent.tokens >= tokens:
        return "tokens", plural(tokens, "token")
    return ("time", duration(seconds)) if seconds and spent.seconds >= seconds else None


def _run_ends(limit: str, flag: str) -> LimitReached:
    return LimitReached(f"Stopped at the limit of {limit} with work left. Run again to go on, or raise it with {flag}.")
