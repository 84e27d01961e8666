"""Merging a planner's draft into the plan. Done items, people's items and prose survive any draft."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from ralphkit.planning.intake import DuplicateFinder, Labeller
from ralphkit.planning.mandate import Mandate, planners_items
from ralphkit.project.drift.lock import Lock
from ralphkit.project.plan.format import Revision
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan


@dataclass(frozen=True)
class Merged:
    plan: Plan
    written: list[str]  # the ids of the items that are the planner's


def merge_draft(shown: Plan, draft: Plan, current: Plan, lock: Lock, mandate: Mandate) -> Merged:
    """`draft` was made from `shown`. The user may have made that into `current` meanwhile."""
    editable = {item.id: item for item in planners_items(current, lock) if item.id in mandate.editable}
    taken, untouchable = _take_items(shown, draft, current, lock, editable, mandate)
    written = [item.id for item in taken.values()]
    droppable = editable.keys() & mandate.droppable
    staying = (item for root in current.roots if root.id not in droppable for item in root.walk())
    needed = {id for item in staying for id in item.values("after")}
    removable = {*written, *(id for id in droppable if needed.isdisjoint(each.id for each in editable[id].walk()))}
    revision = Revision(shown, draft, taken, untouchable, removable, mandate.takes_headings)
    return Merged(current.format.revise(current, revision), written)


def _take_items(
    shown: Plan, draft: Plan, current: Plan, lock: Lock, editable: Mapping[str, Item], mandate: Mandate
) -> tuple[dict[int, Item], dict[int, Item]]:
    """By place in the draft: the items to take from it, and those that it may only point at."""
    twins = DuplicateFinder([*current.items, *shown.items])
    labeller = Labeller(lock.after(shown).after(current), draft.roots)
    unclaimed = dict(editable)
    kept = {twin.id for root in draft.roots if (twin := twins.of(root))}
    taken, untouchable = {}, {}
    for root in draft.roots:
        twin = twins.of(root, partial(mandate.is_repeat, draft, root))
        reworded = root.label if root.label not in kept else None
        if root.state != State.DONE and (was := unclaimed.pop(twin.id if twin else reworded or "", None)):
            labeller.alias(root, was.id)
            item = mandate.without_removed_citations(
                labeller.admit(replace(root, label=was.id), keep={each.id for each in was.walk()})
            )
        elif twin:
            labeller.alias(root, twin.id)
            if twin.id in current.by_id and twin.id not in editable:
                untouchable[root.place] = twin
            continue
        elif root.state == State.DONE or not root.title:
            continue
        else:
            item = mandate.adjust_new_item(labeller.admit(root))
        twins.add(item)
        taken[root.place] = item
    return {line: labeller.relink(item) for line, item in taken.items()}, untouchable
