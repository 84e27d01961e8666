"""Puts the items that several planning sessions wrote into one order, and merges their duplicates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from ralphkit.project.plan.item import FIELDS, Item
from ralphkit.project.plan.plan import Plan

_ID = r"\w+(?:[.-]\w+)*"


def read_order(answer: str, items: Sequence[Item]) -> tuple[list[str], dict[str, str]]:
    """Return the ids that start the answer's lines, and the duplicates that it names: `R7 = R3` maps R7 to R3."""
    known = {item.id for item in items}
    order, duplicates = [], {}
    for id, other in re.findall(rf"^\W*(?:\d+[.)] +\W*)?({_ID})(?:[ *`]*=[ *`]*({_ID}))?", answer, re.MULTILINE):
        if id in known and other in known:
            duplicates[id] = other
        elif id in known:
            order.append(id)
    return list(dict.fromkeys(order)), duplicates


def put_in_order(plan: Plan, items: Sequence[Item], order: Sequence[str], duplicates: Mapping[str, str] | None) -> Plan:
    """Return the plan with `items` sorted by `order` within the places that they hold, and unlisted ones last.

    `duplicates` maps an item's id to that of the item to merge it into. If it is None, nothing is merged.
    """
    kept = {item.id: item for item in items}
    targets = {} if duplicates is None else _merge_targets(plan, items, duplicates)
    for id, into in targets.items():
        kept[into] = _joined(kept[into], kept.pop(id))
    rank = {id: n for n, id in enumerate(order)}
    ranked = (_relinked(kept[id], targets) for id in sorted(kept, key=lambda id: rank.get(id, len(rank))))
    return plan.format.rewrite(plan, [(place, item) for place, item in zip_longest(items, ranked) if item != place])


def _merge_targets(plan: Plan, items: Sequence[Item], duplicates: Mapping[str, str]) -> dict[str, str]:
    """Map the id of each duplicate to that of the item to merge it into. Items with one title are duplicates too.

    An item stays if it has sub-tasks or a checklist, or if an item outside `items` waits for it.
    """
    ids = {item.id for item in items}
    needed = {id for item in plan.items if item.id not in ids for id in item.values("after")}
    first = {item.wording: item.id for item in reversed(items)}
    targets: dict[str, str] = {}
    for item in items:
        into = duplicates.get(item.id, first[item.wording])
        into = targets.get(into, into)
        if into in ids - {item.id} and not item.children and item.id not in needed:
            targets = {id: into if target == item.id else target for id, target in targets.items()} | {item.id: into}
    return targets


def _joined(item: Item, duplicate: Item) -> Item:
    for name in FIELDS:
        item = item.with_values(name, [*item.values(name), *duplicate.values(name)])
    title = () if duplicate.wording == item.wording else (f"- Also: {duplicate.title}",)
    return replace(item, notes=(*item.notes, *title, *(duplicate.notes if duplicate.notes != item.notes else ())))


def _relinked(item: Item, targets: Mapping[str, str]) -> Item:
    after = (targets.get(id, id) for id in item.values("after"))
    return item.with_values("after", (id for id in after if id != item.id))
