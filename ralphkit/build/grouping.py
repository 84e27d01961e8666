"""Decides which neighbouring items share one session under `build --group`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import dropwhile, islice

from ralphkit.build.branch_checks import is_repair
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.progress import Appeal, Progress

ATTEMPTS_OF_A_GROUP = 2


def group_from(plan: Plan, kept_work: KeptWork, first: Item, size: int, is_free: Callable[[Item], bool]) -> list[Item]:
    """Return the ready item `first` with those that follow it in the plan and can be built with it, up to `size`.

    An item that has been worked on goes on as it was begun: alone, or in its group if that is still possible.
    """

    def may_join(group: Sequence[Item], item: Item) -> bool:
        is_alike = _grants(plan, item) == _grants(plan, first) and not (is_repair(first) or is_repair(item))
        return is_alike and is_free(item) and _can_follow(plan, group, item) and not kept_work.saved_for(item)

    def gathered(candidates: Iterable[Item]) -> list[Item]:
        group = [first]
        for item in candidates:
            if not may_join(group, item):
                break
            group.append(item)
        return group

    if saved := kept_work.saved_for(first):
        earlier = gathered(item for item in plan.to_build() if item.id in saved.group) if saved.group else [first]
        if _others(earlier) == saved.group:
            return earlier
    onward = dropwhile(lambda item: item.id != first.id, plan.to_build())
    return gathered(islice(onward, 1, size) if size > 1 else ())


def still_together(plan: Plan, group: Sequence[Item], blocked: Collection[str]) -> list[Item]:
    """Return the items of a group that are not blocked, and need none that is."""
    left: list[Item] = []
    for item in group:
        if item.id not in blocked and _can_follow(plan, left, item):
            left.append(item)
    return left


def progress_of_all(kept_work: KeptWork, items: Sequence[Item]) -> Progress:
    """Return the progress of an item or a group. That of another group is no use, as its change is for other items."""
    saved = kept_work.saved_for(items[0])
    return saved if saved and saved.group == _others(items) else fresh_progress(items)


def fresh_progress(items: Sequence[Item]) -> Progress:
    """Return the progress of work that has not begun. A group has no appeal: each item keeps its own for later."""
    return Progress(items[0].wording, group=_others(items), appeal=Appeal.SPENT if items[1:] else Appeal.OPEN)


def _others(group: Sequence[Item]) -> tuple[str, ...]:
    return tuple(item.id for item in group[1:])


def _grants(plan: Plan, item: Item) -> tuple[str | None, set[str]]:
    """Return what excuses an item from checks. One change is held to one set of rules, so a group must agree on it."""
    return plan.kind_of(item), set(plan.inherited(item, "rewrites"))


def _can_follow(plan: Plan, group: Sequence[Item], item: Item) -> bool:
    closed = {each.id for each in plan.closed_by(*group)}
    return item.id not in closed and all(each.id in closed for each in plan.waits_for(item))
