"""Where the plan stands."""

from collections.abc import Iterator

import msgspec
from rich.text import Text

from ralphkit.project.plan import Item, Plan, State
from ralphkit.project.plan_checks import plan_warnings
from ralphkit.text import listing, one_line
from ralphkit.views.terminal import dollars, styled, tally

_MOST_SHOWN = {State.BLOCKED: 50, State.OPEN: 20, State.DONE: 5}
_LOOKS = {State.BLOCKED: ("Blocked", "yellow"), State.OPEN: ("Open", "cyan"), State.DONE: ("Done", "green")}


def status_data(plan: Plan, cost: float | None) -> dict[str, object]:
    items = [{"id": item.id, "title": item.title, "state": item.state, "line": item.line} for item in plan.items]
    return {"counts": msgspec.to_builtins(plan.counts), "items": items, "cost_usd": cost}


def status_lines(plan: Plan, cost: float | None) -> Iterator[Text]:
    yield styled((plan.path, "bold"), f": {tally(plan.counts)}", (f"  {dollars(cost)}", "dim"))
    up_next = next(plan.ready(), None)
    for state, (heading, colour) in _LOOKS.items():
        items = [item for item in plan.items if item.state == state]
        shown = items[-_MOST_SHOWN[state] :] if state == State.DONE else items[: _MOST_SHOWN[state]]
        if items:
            yield styled("\n", (heading, "bold"))
        for item in shown:
            yield styled((f"  {item.id} ", colour), one_line(item.title, 120), (_remark(plan, item, up_next), "dim"))
        if len(items) > len(shown):
            yield styled((f"  and {len(items) - len(shown)} more", "dim"))
    yield from (styled(("! ", "yellow"), warning) for warning in plan_warnings(plan))


def _remark(plan: Plan, item: Item, up_next: Item | None) -> str:
    if item.state == State.BLOCKED:
        return "".join(f"\n    {reason}" for reason in item.values("blocked"))
    if item.state == State.OPEN and (needed := plan.waits_for(item)):
        return f"  after {listing([each.id for each in needed], 4)}"
    return "  next" if item is up_next else ""
