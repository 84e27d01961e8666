"""Completes a plan's items with what its text does not say: the lock's entries, the settings and the specs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import msgspec

from ralphkit.project.plan.item import LIST_FIELDS, OPTIONAL, Field, Item, State
from ralphkit.project.plan.left_out import heading_among

if TYPE_CHECKING:
    from ralphkit.project.plan.plan import Plan
    from ralphkit.project.specs.specs import Section


class Aside(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds an item's fields and notes that are kept in the lock, since the plan's own tool would not read them."""

    # They hold only while the item has this wording: a plan that is made anew gives old ids to other work.
    wording: str
    fields: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def added_to(self, item: Item) -> Item:
        typed = {each.name for each in item.fields}.difference(LIST_FIELDS)
        more = [Field(name, value) for name, values in self.fields.items() if name not in typed for value in values]
        is_blocked = item.state == State.OPEN and "blocked" in self.fields
        state = State.BLOCKED if is_blocked else item.state
        return replace(item, state=state, fields=(*item.fields, *more), notes=(*item.notes, *self.notes))


@dataclass(frozen=True)
class Reading:
    """Holds all that decides, besides its text, what a plan's items are."""

    # These are by item id.
    asides: Mapping[str, Aside] = field(default_factory=dict)
    # The items under these headings are left out.
    leave_out: tuple[str, ...] = ()
    takes_optional: bool = False
    # A person has named these ids, so their items are built whatever their marks, their headings and their turns.
    asked_for: tuple[str, ...] = ()
    part_in_use: str = ""
    # These are the sections that items may cite by name.
    sections: Sequence["Section"] = ()

    def aside_of(self, item: Item) -> Aside | None:
        """Return what is set aside for an item, unless that was for other work under the same id."""
        aside = self.asides.get(item.id)
        return aside if aside and aside.wording == item.wording else None


def read_with(parsed: "Plan", reading: Reading) -> "Plan":
    """Return a plan as its format has parsed it, with its items completed."""
    form, has_names = parsed.format, parsed.format.is_another_tools or "_Requirement" in parsed.text
    if not (has_names or reading.leave_out or "]*" in parsed.text or "]\\*" in parsed.text):
        return parsed
    requirements = form.requirements(parsed, reading.sections if has_names else ())

    def why_left_out(item: Item) -> str:
        family = (item, *parsed.ancestors(item))
        if item.id in reading.asked_for:
            return ""
        marks = (form.why_left_out(parsed, it, reading.part_in_use) for it in family if it.id not in reading.asked_for)
        implied = OPTIONAL if parsed.only_groups_optional_tasks(item) else ""
        reasons = [mark for mark in (*marks, implied) if mark and not (mark == OPTIONAL and reading.takes_optional)]
        is_asked_for = any(each.id in reading.asked_for for each in family)
        heading = None if is_asked_for else heading_among(reading.leave_out, item.headings)
        return f"under `{heading}`" if heading else next(iter(reasons), "")

    def completed(item: Item, is_a_step: bool = False) -> Item:
        names = form.names_cited(item, requirements) if has_names and not is_a_step else []
        children = tuple(completed(child, not child.label) for child in item.children)
        new = replace(item, children=children, left_out=why_left_out(item), citations=requirements.cited_by(names))
        new = new if new.is_box else new.with_state_of_steps()
        return aside.added_to(new) if (aside := reading.aside_of(item)) else new

    doubts = tuple(each for each in parsed.doubts if not heading_among(reading.leave_out, each.headings))
    return replace(parsed, roots=tuple(map(completed, parsed.roots)), doubts=doubts, reading=reading)
