"""Defines `ToolFormat`, the kind of `PlanFormat` whose files another tool reads too."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from msgspec.structs import replace as with_changes

from ralphkit.project.plan.format import PlanFormat
from ralphkit.project.plan.item import NO_REASON, Item, State, field_values
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.reading import Aside, Reading
from ralphkit.text import unwrapped


class ToolFormat(PlanFormat):
    """Writes only ticks and tasks into the file. Fields, and why an item is blocked, go into its `Aside`."""

    is_another_tools = True

    @abstractmethod
    def untick(self, plan: Plan, item: Item) -> Plan:
        """Open an item in the file, with the parents and the checklist that were ticked with it."""

    @abstractmethod
    def write_new(self, plan: Plan, items: Sequence[Item], first: bool) -> Plan:
        """Write items after the last one, or with `first` ahead of them all."""

    @abstractmethod
    def write_over(self, plan: Plan, changes: Sequence[tuple[Item, Item | None]]) -> Plan:
        """Write the second item of each pair in place of the first, or drop that for None."""

    def block(self, plan: Plan, item: Item, reason: str) -> Plan:
        aside = _aside_of(plan, item)
        fields = aside.fields | {"blocked": (unwrapped(reason),)}
        return with_asides(plan, {item.id: with_changes(aside, fields=fields)})

    def reopen(self, plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
        aside = _aside_of(plan, item)
        fields = {name: values for name, values in aside.fields.items() if name != "blocked"}
        aside = Aside(item.wording, fields, (*aside.notes, *(f"- {unwrapped(note)}" for note in notes)))
        return with_asides(self.untick(plan, item), {item.id: aside})

    def add(self, plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
        if not items:
            return plan
        return _with_asides_of(items, plan, self.write_new(plan, [_for_the_file(plan, it) for it in items], first))

    def rewrite(self, plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
        pairs = list(changes)
        written = [(_for_the_file(plan, old), new and _for_the_file(plan, new)) for old, new in pairs]
        return _with_asides_of([new for _, new in pairs if new], plan, self.write_over(plan, written))

    def cite(self, plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
        def updated(item: Item) -> Aside:
            aside, new = _aside_of(plan, item), renamed.get(item.id, {})
            refs = (*(new.get(ref, ref) for ref in aside.fields.get("spec", ())), *added.get(item.id, ()))
            return with_changes(aside, fields=aside.fields | {"spec": refs})

        return with_asides(plan, {id: updated(plan.by_id[id]) for id in {*renamed, *added}})


def with_asides(plan: Plan, changed: Mapping[str, Aside]) -> Plan:
    """Return the plan with these asides, by item id, in place of those that it has."""
    if not changed:
        return plan
    reading = plan.reading or Reading()
    tidied = {id: with_changes(it, fields={k: v for k, v in it.fields.items() if v}) for id, it in changed.items()}
    asides = {id: aside for id, aside in {**reading.asides, **tidied}.items() if aside.fields or aside.notes}
    return replace(plan, reading=replace(reading, asides=asides)).with_text(plan.text)


def _aside_of(plan: Plan, item: Item) -> Aside:
    return (plan.reading and plan.reading.aside_of(item)) or Aside(item.wording)


def _for_the_file(plan: Plan, item: Item) -> Item:
    """Return the item with only those fields that its file has already, where a person has typed them."""
    in_file = plan.format.read(plan.path, plan.text).by_id.get(item.id)
    typed = [(field.name, field.value) for field in in_file.fields] if in_file else []
    notes_aside = _aside_of(plan, in_file).notes if in_file else ()
    return replace(
        item,
        state=(in_file.state if in_file else State.OPEN) if item.state == State.BLOCKED else item.state,
        fields=tuple(field for field in item.fields if (field.name, field.value) in typed),
        notes=tuple(note for note in item.notes if note not in notes_aside),
        children=tuple(_for_the_file(plan, child) for child in item.children),
    )


def _with_asides_of(items: Iterable[Item], before: Plan, after: Plan) -> Plan:
    """Return the plan `after` with all that the items have, and that their file was not given, set aside."""
    in_file, asides = after.format.read(after.path, after.text), {}
    for item in (each for root in items for each in root.walk()):
        # A format may have given a new item another id.
        alike = (each for each in reversed(in_file.items) if each.wording == item.wording)
        if not (written := in_file.by_id.get(item.id) or next(alike, None)):
            continue
        old = _aside_of(before, before.by_id[item.id]) if item.id in before.by_id else Aside("")
        # An agent that rewords an item loses sight of what was set aside for it, and does not mean to drop that.
        fields = {} if old.wording == item.wording else dict(old.fields)
        stated: dict[str, tuple[str, ...]] = {}
        for field in item.fields:
            values = (value for value in field_values(field) if value not in written.values(field.name))
            stated[field.name] = (*stated.get(field.name, ()), *values)
        if item.state == State.BLOCKED and written.state != State.BLOCKED and not stated.get("blocked"):
            stated["blocked"] = (NO_REASON,)
        asides[written.id] = Aside(written.wording, fields | stated, old.notes)
    return with_asides(after, asides)
