"""Shows where the plan stands, as text or JSON."""

from collections.abc import Iterable, Iterator

import msgspec
from rich.text import Text

from ralphkit.commands.status import ProjectStatus
from ralphkit.events import Remark, now
from ralphkit.project.plan.checks import plan_warnings
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.left_out import left_out_of
from ralphkit.project.plan.plan import Plan
from ralphkit.text import MEGABYTE, disk_space, duration, listing, one_line, plural
from ralphkit.views.left_out import left_out_lines
from ralphkit.views.terminal import dollars, styled, tally

_MOST_SHOWN = {State.BLOCKED: 50, State.OPEN: 20, State.DONE: 5}
_MOST_REMARKS = 50
_LARGE_WORKSPACES = 1000 * MEGABYTE
_HEADINGS_AND_COLOURS = {
    State.BLOCKED: ("Needs you", "yellow"),
    State.OPEN: ("Open", "cyan"),
    State.DONE: ("Done", "green"),
}


def status_data(status: ProjectStatus) -> dict[str, object]:
    plan = status.plan
    return {
        "counts": msgspec.to_builtins(plan.counts),
        "items": [{"id": item.id, "title": item.title, "state": item.state, "line": item.line} for item in plan.items],
        "plan": plan.path,
        "left_out": left_out_of(plan),
        "cost_usd": status.cost.usd,
        "known_cost_usd": round(status.cost.known, 6),
        "remarks": remarks_data(status.remarks),
        "unseen": len(status.unseen),
        "run_state": status.run_state,
        "waits": [
            {"job": each.job, "reason": each.reason, "seconds_left": each.seconds and round(each.seconds_left(now()))}
            for each in status.waits
        ],
        "hints": status.hints,
        "workspace_bytes": status.workspace_bytes,
    }


def remarks_data(remarks: Iterable[Remark]) -> list[dict[str, object]]:
    return [{"kind": each.kind, "item": each.item, "text": each.text} for each in remarks]


def status_lines(status: ProjectStatus) -> Iterator[Text]:
    plan = status.plan
    yield styled((plan.path, "bold"), f": {tally(plan.counts)}", (f"  {dollars(status.cost)}", "dim"))
    if status.last_build:
        yield styled((status.last_build.removesuffix(":"), "yellow"))
    for wait in status.waits:
        left = f", {duration(int(wait.seconds_left(now())))} to go" if wait.seconds else ""
        yield styled((f"{wait.heading}{left}: ", "yellow"), wait.reason)
    yield from (styled(("A hint waits: ", "cyan"), one_line(hint, 200)) for hint in status.hints)
    yield from _items(plan, State.BLOCKED)
    if plan.counts.blocked:
        yield styled(("  `ralphkit log ITEM` tells more, and `ralphkit retry ITEM [ANSWER]` reopens one.", "dim"))
    if status.remarks or status.unseen:
        yield styled("\n", ("To look over", "bold"))
    if status.unseen:
        count = plural(len(status.unseen), "landed change is", "landed changes are")
        yield styled(f"  {count} unseen. ", ("`ralphkit review` shows the riskiest first.", "dim"))
    yield from (styled(("  ! ", "yellow"), str(remark)) for remark in status.remarks[:_MOST_REMARKS])
    if more := status.remarks[_MOST_REMARKS:]:
        yield styled((f"  and {len(more)} more, which --json has", "dim"))
    yield from (*_items(plan, State.OPEN), *_items(plan, State.DONE))
    yield from [styled(""), *left_out_lines(left_out_of(plan))] if plan.left_out else []
    yield from (styled(("! ", "yellow"), warning) for warning in plan_warnings(plan))
    if status.workspace_bytes >= _LARGE_WORKSPACES:
        remedy = "`ralphkit clean` removes this project's, and `ralphkit clean --gone` those of projects that are gone."
        yield styled(
            "\n", (f"The workspaces of all projects take {disk_space(status.workspace_bytes)}. {remedy}", "dim")
        )


def _items(plan: Plan, state: State) -> Iterator[Text]:
    heading, colour = _HEADINGS_AND_COLOURS[state]
    steps = {step.id for root in plan.roots if not root.is_box for step in root.checklist}
    listed = plan.items if state == State.DONE else plan.unfinished
    items, up_next = [it for it in listed if it.state == state and it.id not in steps], next(plan.ready(), None)
    up_next = up_next and plan.teams.of(up_next)[0]
    shown = items[-_MOST_SHOWN[state] :] if state == State.DONE else items[: _MOST_SHOWN[state]]
    if items:
        yield styled("\n", (heading, "bold"))
    for item in shown:
        title = item.title.removeprefix(f"{item.id} ") if plan.format.is_another_tools else item.title
        yield styled((f"  {item.id} ", colour), one_line(title, 120), (_note_on(plan, item, up_next), "dim"))
    if len(items) > len(shown):
        yield styled((f"  and {len(items) - len(shown)} more", "dim"))


def _note_on(plan: Plan, item: Item, up_next: Item | None) -> str:
    """Return the note that follows an item's title: why it is blocked, what it waits for, or that it is next."""
    if item.state == State.BLOCKED:
        return "".join(f"\n    {reason}" for reason in item.values("blocked"))
    if item.state == State.OPEN and (needed := plan.waits_for(item) or plan.turns.held_up_by(item)):
        return f"  after {listing([each.id for each in needed], 4)}"
    return "  next" if item is up_next else ""
