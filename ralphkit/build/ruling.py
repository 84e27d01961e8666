"""Reads what an appeal's session has ruled from its edit to the plan."""

from dataclasses import dataclass, replace

from ralphkit.planning.intake import DuplicateFinder, admit_discoveries, discoveries, question_of
from ralphkit.project.drift.lock import item_digest
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project


@dataclass(frozen=True)
class AppealRuling:
    """Holds what an appeal has decided about an item. With no field set, the failure stands."""

    # The item is to be blocked with this question.
    question: str | None = None
    # This is true if the item is to be ticked, as its work is there already.
    ticks: bool = False
    # This is the item as the session has rewritten it.
    edited: Item | None = None
    # The item is split into these.
    parts: tuple[Item, ...] = ()
    # These are new items outside the edited one, which it may wait for.
    others: tuple[Item, ...] = ()


def read_ruling(shown: Plan, draft: Plan, item: Item) -> AppealRuling:
    """Return the ruling on `item`, by comparing the session's `draft` of the plan with the plan that it was shown."""
    family = {each.id for each in (*item.walk(), *shown.ancestors(item))}
    duplicates = DuplicateFinder(draft.items)
    rest = [(each, draft.by_id.get(each.id) or duplicates.of(each)) for each in shown.items if each.id not in family]
    # A session that ticks or drops other items has not judged this one, so its ruling is void.
    if any(now is None or (now.state == State.DONE != was.state) for was, now in rest):
        return AppealRuling()
    own = draft.by_id.get(item.id) or duplicates.of(item)
    new = discoveries(shown, draft, item)
    if own is None:
        return AppealRuling(parts=tuple(new))
    if question := question_of(item, draft):
        return AppealRuling(question=question)
    if own.state == State.DONE:
        return AppealRuling(ticks=True)
    steps = {child.wording for child in item.children}
    parts = [child for child in own.children if child.wording not in steps and child.state == State.OPEN]
    parts += [each for each in new if each in draft.roots and own in draft.ancestors(each)]
    edited = replace(item, title=own.title or item.title, fields=own.fields, notes=own.notes, raw=own.raw)
    others = tuple(each for each in new if each not in parts)
    return AppealRuling(
        edited=edited if item_digest(edited) != item_digest(item) else None, parts=tuple(parts), others=others
    )


def amended(project: Project, item: Item, ruling: AppealRuling) -> tuple[Plan, Item, list[Item]]:
    """Return the plan with the ruling applied, and the item and its new parts as they stand in that plan.

    Parts become sub-tasks, so that the item's `check` still runs and other items still wait for all of the work.
    """
    unbound = [part.with_values("after", (id for id in part.values("after") if id != item.id)) for part in ruling.parts]
    parts = admit_discoveries(project, unbound, may_grant=True)
    new = replace(ruling.edited or item, children=(*item.children, *parts))
    plan = project.plan.format.rewrite(project.plan, [(item, new)])
    new = next(each for each in plan.items if each.place == item.place)
    return plan, new, list(new.children[len(item.children) :])
