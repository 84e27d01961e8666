"""Admits the items that an agent wrote into the plan, without ticks, duplicates or reused ids."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

from ralphkit.project.drift.lock import Lock, split_label
from ralphkit.project.plan.checks import reference_problem
from ralphkit.project.plan.item import GRANTS, NO_REASON, UNCLEAR_CHECK, Field, Item, State, field_values
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project

_MOST_DISCOVERIES = 50


class DuplicateFinder:
    """Finds the item that asks for the same thing as another: it has the same title, and is not for another spec."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._by_wording: dict[str, list[Item]] = {}
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        self._by_wording.setdefault(item.wording, []).append(item)

    def of(self, item: Item, is_eligible: Callable[[Item], bool] = lambda _: True) -> Item | None:
        """Return the duplicate of `item` among those that `is_eligible` accepts, preferring one with the same id."""
        candidates = list(filter(is_eligible, self._by_wording.get(item.wording, [])))
        same_id = (other for other in candidates if other.id == item.id)
        cited = set(item.values("spec"))
        alike = (
            other for other in candidates if not (theirs := set(other.values("spec"))) or not cited or cited & theirs
        )
        return next(same_id, None) or next(alike, None)


class Labeller:
    """Gives items their final labels, and then updates the `after` fields that name the old ones."""

    def __init__(self, lock: Lock, plan: Plan, proposed: Iterable[Item]) -> None:
        self._used, self._has_own_series = lock.updated_for(plan).labels, plan.format.is_another_tools
        labels = (*self._used, plan.format.next_label(plan, ()) or "R") if self._has_own_series else ()
        self._tools_letters = set(map(_letters_of, labels))
        self._given: set[str] = set()
        self._fresh = lock.fresh_labels(plan, avoided={each.label for item in proposed for each in item.walk()})
        self._renamed: dict[str, str] = {}

    def alias(self, item: Item, id: str) -> None:
        """Record that `after` fields that name the item's label mean `id`."""
        if item.label:
            self._renamed.setdefault(item.label, id)

    def admit(self, item: Item, keep: Collection[str] = (), nested: bool = False, under: str = "") -> Item:
        """Return the item as it will stand in the plan: unticked, and with labels that are new or are in `keep`."""
        label, title = item.label, item.title
        if label and item.has_label_in_title:
            if _letters_of(label) in self._tools_letters:  # Other tools write "T001 add a cart".
                title = title.removeprefix(label).lstrip()
            else:  # A title such as "UTF-8 input is accepted" only looks labelled.
                label = None
        if label and label not in self._given and (label in keep or self._is_new(label, nested)):
            self._given.add(label)
        elif label and self._has_own_series and under[:1].isdigit():
            self._given.add(label := next(it for n in count(1) if (it := f"{under}.{n}") not in {*self._given, *keep}))
        elif label or not nested:
            label = next(self._fresh)
        self.alias(item, label or "")
        children = tuple(self.admit(child, keep, nested=True, under=label or "") for child in item.children)
        state = State.OPEN if item.state == State.DONE else item.state
        return replace(item, id=label or "", label=label, title=title, state=state, children=children)

    def relink(self, item: Item) -> Item:
        """Return the item with the final labels in its `after` fields."""
        fields = tuple(
            Field("after", ", ".join(self._renamed.get(id, id) for id in field_values(field)))
            if field.name == "after" and any(self._renamed.get(id, id) != id for id in field_values(field))
            else field
            for field in item.fields
        )
        return replace(item, fields=fields, children=tuple(map(self.relink, item.children)))

    def _is_new(self, label: str, nested: bool) -> bool:
        series, number = split_label(label)
        adopted = "." in label and not nested  # At the top, 2.1 would become a sub-task of 2.
        return number > self._used.get(series, -1) and not (adopted or self._has_own_series)


def _letters_of(label: str) -> str:
    """Return what comes before the first digit of a label."""
    return re.split(r"\d", label)[0]


def discoveries(shown: Plan, edited: Plan, *own: Item) -> list[Item]:
    """Return the open items that a session added to its copy of the plan while it worked on the items `own`."""
    known = DuplicateFinder(shown.items)
    still_there = {duplicate.id for item in edited.items if (duplicate := known.of(item))}

    def new_among(items: Iterable[Item], in_own: bool) -> Iterator[Item]:
        for item in items:
            duplicate = known.of(item)
            reworded = item.id in shown.by_id and item.id not in still_there
            if duplicate or reworded:
                yield from new_among(item.children, any((duplicate or item).id == each.id for each in own))
            elif item.state == State.OPEN and item.title and (item.label or not in_own):
                yield item

    return list(islice(new_among(edited.roots, False), _MOST_DISCOVERIES))


def question_of(item: Item, edited: Plan) -> str | None:
    """Return the question with which a session blocked `item` in its copy of the plan, or None if it did not."""
    own = edited.by_id.get(item.id) or DuplicateFinder(edited.items).of(item)
    if own is None:
        return None
    reasons = list(dict.fromkeys(reason for each in (own, *own.checklist) for reason in each.values("blocked")))
    if new := [reason for reason in reasons if reason not in item.values("blocked")]:
        return " ".join(new)
    return (" ".join(reasons) or NO_REASON) if own.state == State.BLOCKED else None


def admit_discoveries(project: Project, found: Sequence[Item], may_grant: bool = False) -> list[Item]:
    """Return the found items ready to be added to the plan, without duplicates or references that would stop the run.

    `rewrites` and `kind` are dropped unless `may_grant` is set, which only a planner's items get.
    """
    duplicates, labeller = DuplicateFinder(project.plan.items), Labeller(project.lock, project.plan, found)
    admitted: list[Item] = []
    earlier: set[str] = set()

    def without_bad_fields(item: Item) -> Item:
        fields = []
        for field in item.fields:
            # An `after` may name only an item that is there already, so it cannot make a cycle.
            values = [
                value
                for value in field_values(field)
                if value in earlier or not reference_problem(project, field.name, value)
            ]
            if values and field.name != UNCLEAR_CHECK and (may_grant or field.name not in GRANTS):
                fields.append(Field(field.name, ", ".join(values)))
        return replace(
            item, fields=tuple(fields), children=tuple(without_bad_fields(c) for c in item.children if c.title)
        )

    for item in found:
        if duplicate := duplicates.of(item):
            labeller.alias(item, duplicate.id)
            continue
        admitted.append(without_bad_fields(labeller.admit(labeller.relink(item))))
        duplicates.add(admitted[-1])
        earlier.add(admitted[-1].id)
    return admitted if may_grant or not admitted else _without_hidden_grants(project.plan, admitted)


def _without_hidden_grants(plan: Plan, items: list[Item]) -> list[Item]:
    """Keep just the title and fields of an item that would gain a grant once written, from a note or a parent."""
    written = plan.format.add(plan, items)
    granted = {each.id for each in written.items if any(written.inherited(each, name) for name in GRANTS)}

    def bare(item: Item) -> Item:
        return replace(item, notes=(), raw={}, children=tuple(map(bare, item.children)))

    return [item if granted.isdisjoint(each.id for each in item.walk()) else bare(item) for item in items]
