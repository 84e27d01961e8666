"""Computes the numbers behind the charts, as percentages of their width and height."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ralphkit.commands.overview import Overview
from ralphkit.events import Counts
from ralphkit.journal.figures import attempts_to_green, failure_classes
from ralphkit.journal.records import Point, seconds_between
from ralphkit.verify.steps import stage_named

_MOST_BARS = 8


@dataclass(frozen=True)
class Bar:
    label: str
    value: str
    percent: float
    # The bar links to the page of this name, if there is one.
    page: str = ""


@dataclass(frozen=True)
class Timeline:
    # These two are SVG paths in a square of 100 by 100.
    done: str
    total: str
    # This is the number of items at the chart's upper edge.
    top: int
    start: str
    end: str


def timeline(points: Sequence[Point]) -> Timeline | None:
    """Chart the done and total items over time, or return None if the counts have never changed."""
    if len({point.counts for point in points}) < 2:
        return None
    start, top = points[0].time, max(point.counts.total for point in points)
    span = seconds_between(start, points[-1].time) or 1

    def steps(height: Callable[[Counts], int]) -> str:
        # The last step needs some width to be seen.
        places = [
            (98 * seconds_between(start, each.time) / span, 100 - 100 * height(each.counts) / top) for each in points
        ]
        return f"M0 {places[0][1]:.1f}" + "".join(f"H{x:.1f}V{y:.1f}" for x, y in places) + "H100"

    return Timeline(steps(lambda counts: counts.done), steps(lambda counts: counts.total), top, start, points[-1].time)


def cost_bars(overview: Overview) -> list[Bar]:
    """Return a bar for each of the most expensive items."""
    known = ((cost, id) for id, cost in overview.costs.items() if cost.known)
    costs = sorted(known, key=lambda pair: -pair[0].known)[:_MOST_BARS]
    return [
        Bar(id, str(cost), 100 * cost.known / costs[0][0].known, f"attempt-{overview.attempts_at[id][-1].number}")
        for cost, id in costs
    ]


def green_bars(overview: Overview) -> list[Bar]:
    """Return the bars that count the landings that took one attempt, two, and so on."""
    return _bars({f"attempt {number}": count for number, count in attempts_to_green(overview.journal.attempts).items()})


def failure_bars(overview: Overview) -> list[Bar]:
    return _bars(
        {stage_named(name).label or name: count for name, count in failure_classes(overview.journal.attempts).items()}
    )


def _bars(counts: Mapping[str, int]) -> list[Bar]:
    return [Bar(label, f"{count:,}", 100 * count / max(counts.values())) for label, count in counts.items()]
