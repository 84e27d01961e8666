"""Blocking an item and adding new ones, each in a commit of its own."""

from collections.abc import Sequence

from ralphkit.events import ItemAdded, ItemBlocked
from ralphkit.planning.intake import admit_discoveries
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.run.run import Run
from ralphkit.text import listing, one_line


def block(run: Run, item: Item, reason: str, ref: str | None) -> None:
    def commit() -> None:
        plan = run.steering.sync().plan
        if current := still_open(plan, item):
            plan = plan.format.block(plan, current, reason)
            run.steering.commit_plan(plan, f"block {item.id}")
            run.emit(ItemBlocked(item.id, item.title, one_line(reason), ref, plan.counts))

    run.steering.transact(commit)


def add_items(run: Run, items: Sequence[Item], first: bool = False, may_grant: bool = False) -> list[Item]:
    """Those that the plan did not have yet."""

    def commit() -> list[Item]:
        project = run.steering.sync()
        new = admit_discoveries(project, items, may_grant)
        if ids := [item.id for item in new]:
            run.steering.commit_plan(project.plan.format.add(project.plan, new, first), f"add {listing(ids)}", ids)
        for item in new:
            run.emit(ItemAdded(item.id, item.title))
        return new

    return run.steering.transact(commit) if items else []


def still_open(plan: Plan, item: Item) -> Item | None:
    current = plan.by_id.get(item.id)
    return current if current and current.state == State.OPEN else None
