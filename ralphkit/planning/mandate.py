"""Decides what a planning session may do to the plan, given the sections that it was shown."""

from collections.abc import Collection
from dataclasses import replace

from ralphkit.planning.scope import Goal, Scope
from ralphkit.project.drift.links import Links
from ralphkit.project.drift.lock import Lock
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.text import listing, one_line

_MOST_IMPLIED_CITATIONS = 5
_LONGEST_QUOTE = 2_000


def items_a_planner_may_edit(plan: Plan, lock: Lock) -> list[Item]:
    """Return the top-level items that a planner may reword, reorder or drop.

    An agent wrote each, no person has edited it since, and it is open with all its sub-tasks.
    """
    return [
        root
        for root in plan.roots
        if lock.written_by_agent(root) and all(each.state == State.OPEN for each in root.walk())
    ]


class Mandate:
    """Says which items one planning session may edit or drop, and adjusts the items that it writes."""

    def __init__(self, links: Links, scope: Scope) -> None:
        self._links, self._scope = links, scope
        # These are the ids of the items that the session may reword, and of those that it may also drop.
        self.editable: list[str] = []
        self.droppable: list[str] = []
        # New headings are kept only if the plan has one part. Reordering several parts later would empty them.
        self.takes_headings = scope.parts == 1
        given, whole = set(scope.refs), {shown.ref for shown in scope.sections if shown.pieces == 1}
        takes_uncited = scope.goal == Goal.FULL and scope.part == 1
        for item in () if scope.goal.is_audit else items_a_planner_may_edit(links.plan, links.lock):
            own = set(links.sections_of(item))
            if own & given or (takes_uncited and not own):
                self.editable.append(item.id)
                self.droppable += [item.id] if own <= whole and (own or scope.parts == 1) else []
        # These are the ids of the open tasks of another tool that the drift concerns, which it may correct or block.
        self.correctable = _correctable(links, scope, self.editable)
        drifted = {shown.ref for shown in scope.sections if shown.has_drifted}
        self._outdated = given if scope.goal == Goal.SECOND_AUDIT else drifted

    def is_repeat(self, draft: Plan, item: Item, duplicate: Item) -> bool:
        """Say whether a draft's item only repeats `duplicate`, an item of the plan with the same title.

        An open item with the title of a done one asks for that work again, if its section has drifted or an audit has
        found something.
        """
        if item.state == State.DONE or duplicate.state != State.DONE:
            return True
        links = self._links
        # A draft with no tick at all was written without reading the plan, so it has not unticked anything.
        unticked = item.id == duplicate.id and draft.counts.done > 0
        if self._scope.goal.is_audit and (unticked or not set(item.notes) <= set(duplicate.notes)):
            return False
        return self._outdated.isdisjoint(links.sections_of(item) or links.sections_of(duplicate))

    def without_removed_citations(self, item: Item) -> Item:
        """Return the item without its citations of removed sections. If it has no others, block it for a person."""
        specs, links = self._links.specs, self._links
        item = replace(item, children=tuple(map(self.without_removed_citations, item.children)))
        gone = [ref for ref in item.values("spec") if not specs.resolve(ref) and links.named_by([ref])]
        item = item.with_values("spec", (ref for ref in item.values("spec") if ref not in gone))
        item = self._with_removed_text(item, links.named_by(gone))
        return _blocked_for_removed_sections(item, gone) if gone and not item.values("spec") else item

    def blocked_if_left_without_sections(self, item: Item) -> Item:
        """Return the item, blocked for a person if all that it cites has been removed."""
        cited = item.values("spec")
        return _blocked_for_removed_sections(item, cited) if cited and not self._links.specs.cited(cited) else item

    def adjust_new_item(self, item: Item) -> Item:
        """Return a new item with the citations that its scope implies, and blocked if a person has to decide on it."""
        scope, item = self._scope, self.without_removed_citations(item)
        if item.state == State.OPEN and not any(each.values("spec") for each in item.walk()):
            removed = [ref for ref in scope.refs if ref not in scope.specs.sections]
            if removed and scope.goal == Goal.CHANGED:
                return _blocked_for_removed_sections(self._with_removed_text(item, removed), removed)
            if scope.goal != Goal.FULL and len(scope.refs) <= _MOST_IMPLIED_CITATIONS:
                item = item.with_values("spec", scope.refs)
        if scope.goal == Goal.SECOND_AUDIT:
            return _blocked(item, "A second audit still found this. Is the spec clear, and is it worth another try?")
        # A planner that writes a question may forget the box, and the item must not be built without its answer.
        return replace(item, state=State.BLOCKED) if item.state == State.OPEN and item.values("blocked") else item

    def _with_removed_text(self, item: Item, refs: list[str]) -> Item:
        """Quote removed sections in the item's notes, since its builder will find them nowhere else."""
        texts = {shown.ref: shown.removed_text for shown in self._scope.sections if shown.ref in refs}
        quoted = (f"{ref} said: {one_line(text, _LONGEST_QUOTE)}" for ref, text in texts.items() if text)
        notes = [f"- The removed section {each}" for each in quoted][:_MOST_IMPLIED_CITATIONS]
        return replace(item, notes=(*item.notes, *(note for note in notes if note not in item.notes)))


def _correctable(links: Links, scope: Scope, editable: Collection[str]) -> list[str]:
    """Return the open tasks that the scope's drift has reached. If it has reached no task, any may be outdated."""
    drifted = [shown for shown in scope.sections if shown.has_drifted]
    if scope.goal.is_audit or not (links.plan.format.is_another_tools and drifted):
        return []
    reached = {id for shown in drifted for id in shown.items} if all(shown.items for shown in drifted) else None
    tasks = filter(links.plan.is_task, links.plan.items)
    open_tasks = (item for item in tasks if item.state == State.OPEN and item.id not in editable)
    return [item.id for item in open_tasks if reached is None or item.id in reached or not links.sections_of(item)]


def _blocked_for_removed_sections(item: Item, refs: list[str]) -> Item:
    return _blocked(item, f"The specs no longer have {listing(refs, 3)}. Should this be done?")


def _blocked(item: Item, reason: str) -> Item:
    return replace(item.with_values("blocked", item.values("blocked") or [reason]), state=State.BLOCKED)
