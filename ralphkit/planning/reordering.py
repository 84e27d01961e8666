"""Putting the items that several planning sessions wrote into one order, without duplicates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from ralphkit.project.plan.item import FIELDS, Item
from ralphkit.project.plan.plan import Plan

_ID = r"\w+(?:[.-]\w+)*"


def read_order(answer: str, items: Sequence[Item]) -> tuple[list[str], dict[str, str]]:
    """The ids that start the answer's lines, and for each `R7 = R3` the item that takes the other in."""
    known = {item.id for item in items}
    order, same = [], {}
    for id, other in re.findall(rf"^\W*(?:\d+[.)] +\W*)?({_ID})(?:[ *`]*=[ *`]*({_ID}))?", answer, re.MULTILINE):
        if id in known and other in known:
            same[id] = other
        elif id in known:
            order.append(id)
    return list(dict.fromkeys(order)), same


def put_in_order(plan: Plan, items: Sequence[Item], order: Sequence[str], same: Mapping[str, str] | None) -> Plan:
    """`items` trade places among themselves. Any that `order` lacks come last. Without `same`, none is merged."""
    kept = {item.id: item for item in items}
    folded = {} if same is None else _folds(plan, items, same)
    for id, into in folded.items():
        kept[into] = _joined(kept[into], kept.pop(id))
    rank = {id: n for n, id in enumerate(order)}
    ranked = (_relinked(kept[id], folded) for id in sorted(kept, key=lambda id: rank.get(id, len(rank))))
    return plan.format.rewrite(plan, [(place, item) for place, item in zip_longest(items, ranked) if item != place])


def _folds(plan: Plan, items: Sequence[Item], same: Mapping[str, str]) -> dict[str, str]:
    """Items with one title are the same too. One that has boxes, or that somebody else's item waits for, stays."""
    ids = {item.id for item in items}
    needed = {id for item in plan.items if item.id not in ids for id in item.values("after")}
    first = {item.wording: item.id for item in reversed(items)}
    folded: dict[str, str] = {}
    for item in items:
        into = same.get(item.id, first[item.wording])
        into = folded.get(into, into)
        if into in ids - {item.id} and not item.children and item.id not in needed:
            folded = {id: into if target == item.id else target for id, target in folded.items()} | {item.id: into}
    return folded


def _joined(item: Item, twin: Item) -> Item:
    for name in FIELDS:
        item = item.with_values(name, [*item.values(name), *twin.values(name)])
    title = () if twin.wording == item.wording else (f"- Also: {twin.title}",)
    return replace(item, notes=(*item.notes, *title, *(twin.notes if twin.notes != item.notes else ())))


def _relinked(item: Item, folded: Mapping[str, str]) -> Item:
    after = (folded.get(id, id) for id in item.values("after"))
    return item.with_values("after", (id for id in after if id != item.id))
