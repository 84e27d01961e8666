"""Edits to a plan in either format. Each leaves all other bytes as they are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from ralphkit.project.plan.formats import markdown as markdown_edits
from ralphkit.project.plan.formats import prd as prd_edits
from ralphkit.project.plan.formats.prd_parser import is_prd
from ralphkit.project.plan.plan import Item, Plan, State


class Editor(Protocol):
    def tick(self, plan: Plan, items: Iterable[Item]) -> Plan: ...

    def block(self, plan: Plan, item: Item, reason: str) -> Plan: ...

    def reopen(self, plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
        """With the parents and the checklist that were ticked with it."""

    def add(self, plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
        """After the last item, or with `first` ahead of them all."""

    def remove(self, plan: Plan, roots: Iterable[Item]) -> Plan: ...

    def rewrite(self, plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
        """Each second item takes the place of the first."""

    def cite(self, plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
        """By id: the new names of the sections that an item cites, and more for it to cite."""


def _editor_of(plan: Plan) -> Editor:
    return prd_edits if is_prd(plan.path) else markdown_edits


def tick(plan: Plan, items: Iterable[Item]) -> Plan:
    return _editor_of(plan).tick(plan, items)


def block(plan: Plan, item: Item, reason: str) -> Plan:
    return _editor_of(plan).block(plan, item, reason)


def reopen(plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
    return _editor_of(plan).reopen(plan, item, notes)


def add(plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
    return _editor_of(plan).add(plan, items, first)


def remove(plan: Plan, roots: Iterable[Item]) -> Plan:
    return _editor_of(plan).remove(plan, roots)


def rewrite(plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
    return _editor_of(plan).rewrite(plan, changes)


def cite(plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
    return _editor_of(plan).cite(plan, renamed, added)


def prunable(plan: Plan) -> list[Item]:
    """Done items, less those in a family with work left: they may hold its fields or its checklist."""

    def family(item: Item) -> str:
        return [item, *plan.ancestors(item)][-1].id

    unfinished = {family(item) for item in plan.items if item.state != State.DONE}
    return [root for root in plan.roots if family(root) not in unfinished]
