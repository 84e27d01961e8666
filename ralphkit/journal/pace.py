"""Estimates the time and the cost of the rest of a run, from its pace so far."""

from dataclasses import dataclass

from ralphkit.events import Counts
from ralphkit.text import duration


@dataclass(frozen=True)
class Moment:
    """Tells where the cost and the plan stood, some seconds into a run."""

    seconds: float
    cost: float | None
    counts: Counts


def what_remains(first_attempt: Moment, last_ending: Moment, now: Moment) -> str:
    """Estimate in words what the open items will take. Return an empty string until one has landed or been blocked."""
    ended = last_ending.counts.total - last_ending.counts.open - first_attempt.counts.total + first_attempt.counts.open
    if ended <= 0 or not now.counts.open:
        return ""
    share = now.counts.open / ended
    # Once the items under way take longer than the others did, the estimate grows.
    spent = max(
        last_ending.seconds - first_attempt.seconds, (now.seconds - first_attempt.seconds) * ended / (ended + 1)
    )
    seconds = max(spent * share, 1)
    time = duration(round(seconds / 60) * 60 if seconds > 120 else round(seconds))
    if first_attempt.cost is None or not last_ending.cost:
        return f"about {time} to go"
    return f"about {time} and ${(last_ending.cost - first_attempt.cost) * share:.2f} to go"
