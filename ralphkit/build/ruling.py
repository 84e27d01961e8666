"""What an appeal's session has ruled, read from its edit to the plan."""

from dataclasses import dataclass, replace

from ralphkit.planning.intake import DuplicateFinder, admit_discoveries, discoveries, question_of
from ralphkit.project.drift.lock import item_digest
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project


@dataclass(frozen=True)
class Ruling:
    """With nothing set, the verdict stands."""

    question: str | None = None
    ticks: bool = False
    edited: Item | None = None
    parts: tuple[Item, ...] = ()
    # New items beside the edited one, which it may wait for.
    others: tuple[Item, ...] = ()


def read_ruling(shown: Plan, draft: Plan, item: Item) -> Ruling:
    family = {each.id for each in (*item.walk(), *shown.ancestors(item))}
    twins = DuplicateFinder(draft.items)
    rest = [(each, draft.by_id.get(each.id) or twins.of(each)) for each in shown.items if each.id not in family]
    # A session that ticks or drops other items has not weighed this one.
    if any(now is None or (now.state == State.DONE != was.state) for was, now in rest):
        return Ruling()
    own = draft.by_id.get(item.id) or twins.of(item)
    new = discoveries(shown, draft, item)
    if own is None:
        return Ruling(parts=tuple(new))
    if question := question_of(item, draft):
        return Ruling(question=question)
    if own.state == State.DONE:
        return Ruling(ticks=True)
    steps = {child.wording for child in item.children}
    parts = [child for child in own.children if child.wording not in steps and child.state == State.OPEN]
    parts += [each for each in new if each in draft.roots and own in draft.ancestors(each)]
    edited = replace(item, title=own.title or item.title, fields=own.fields, notes=own.notes, raw=own.raw)
    others = tuple(each for each in new if each not in parts)
    return Ruling(
        edited=edited if item_digest(edited) != item_digest(item) else None, parts=tuple(parts), others=others
    )


def amended(project: Project, item: Item, ruling: Ruling) -> tuple[Plan, Item, list[Item]]:
    """The plan, with the item and its parts as they stand there.

    Parts become sub-tasks, so that the item's `check` and all that waits for it still hold.
    """
    unbound = [part.with_values("after", (id for id in part.values("after") if id != item.id)) for part in ruling.parts]
    parts = admit_discoveries(project, unbound, may_grant=True)
    new = replace(ruling.edited or item, children=(*item.children, *parts))
    plan = project.plan.format.rewrite(project.plan, [(item, new)])
    new = next(each for each in plan.items if each.place == item.place)
    return plan, new, list(new.children[len(item.children) :])
