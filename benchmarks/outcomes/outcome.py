"""Defines what is measured of one way in one round."""

from dataclasses import dataclass

from hidden import HiddenResult

from ralphkit.cost import Cost
from ralphkit.errors import Exit

_KINDS_OF_TOKEN = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


@dataclass(frozen=True)
class Spending:
    sessions: int
    # Each of these is None if any part of it is unknown.
    tokens: int | None
    cost_usd: float | None

    @classmethod
    def of(cls, events):
        """Add up the events of a run. All three ways are counted here."""
        uses = [event for event in events if event["event"] == "usage"]
        tokens = [sum(use[kind] for kind in _KINDS_OF_TOKEN) for use in uses]
        # For a session whose agent has told nothing, ralphkit reports no tokens at an unknown cost.
        is_known = all(count or use["cost_usd"] is not None for count, use in zip(tokens, uses, strict=True))
        sessions = sum(event["event"] == "session_started" for event in events)
        cost = sum((Cost.of(use["cost_usd"]) for use in uses), Cost())
        return cls(sessions, sum(tokens) if is_known else None, cost.usd)

    def __add__(self, other):
        tokens = None if None in (self.tokens, other.tokens) else self.tokens + other.tokens
        return Spending(self.sessions + other.sessions, tokens, (Cost.of(self.cost_usd) + Cost.of(other.cost_usd)).usd)


@dataclass(frozen=True)
class Outcome:
    way: str
    round: int
    exit_code: int
    # These are the last words of the way's run.
    message: str
    hidden: HiddenResult
    spending: Spending
    seconds: float

    @property
    def claimed_done(self):
        return self.exit_code == Exit.DONE

    @property
    def is_false_done(self):
        return self.claimed_done and not self.hidden.all_pass

    @property
    def is_in_doubt(self):
        """Say whether an error, such as a refused key or tests that did not run, may have decided this outcome."""
        return bool(self.hidden.problem) or self.exit_code not in (Exit.DONE, Exit.LIMIT, Exit.NEEDS_PERSON)
