"""Defines the plan as an immutable value: its items, how they nest, and which can be worked on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ralphkit.events import Counts
from ralphkit.project.plan.item import Item, State

if TYPE_CHECKING:
    from ralphkit.project.plan.format import PlanFormat


@dataclass(frozen=True)
class Plan:
    path: str
    text: str
    format: "PlanFormat"
    # The top-level items.
    roots: tuple[Item, ...] = ()
    # A line number and a warning for each line that was probably meant as an item or a field, and is read as neither.
    doubts: tuple[tuple[int, str], ...] = ()
    # The error, if this is an agent's copy of the plan and could not be parsed.
    fault: str = ""

    @cached_property
    def items(self) -> list[Item]:
        return [item for root in self.roots for item in root.walk()]

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def counts(self) -> Counts:
        states = Counter(item.state for item in self.items)
        return Counts(states[State.OPEN], states[State.DONE], states[State.BLOCKED])

    def ancestors(self, item: Item) -> Iterator[Item]:
        while parent := self._parents.get(item.id):
            yield parent
            item = parent

    def inherited(self, item: Item, name: str) -> list[str]:
        """Return the item's values for a field, or else those of its nearest ancestor that has any."""
        return next(filter(None, (each.values(name) for each in (item, *self.ancestors(item)))), [])

    def all_values(self, items: Iterable[Item], name: str) -> list[str]:
        """Return the values that any of the items has or inherits for a field, each once."""
        return list(dict.fromkeys(value for item in items for value in self.inherited(item, name)))

    def kind_of(self, item: Item) -> str | None:
        """Return the kind that excuses the item from proof, which is its own or else its nearest ancestor's."""
        return next((each.kind for each in (item, *self.ancestors(item)) if each.values("kind")), None)

    def waits_for(self, item: Item) -> list[Item]:
        """Return the unfinished items that `item` needs: its sub-tasks, and those in its or its ancestors' `after`."""
        ids = (id for each in (item, *self.ancestors(item)) for id in each.values("after"))
        needed = [*(self.by_id[id] for id in ids if id in self.by_id), *self._subtasks.get(item.id, ())]
        return [each for each in needed if each.state != State.DONE]

    def ready(self) -> Iterator[Item]:
        """Yield the items that a session could take now, in order."""
        return (item for item in self.to_build() if not self.waits_for(item))

    def to_build(self) -> Iterator[Item]:
        """Yield the open items that need a session, now or later. A checklist needs none, nor a parent of open work."""
        for item in self.items:
            if item.state == State.OPEN and all(it.state == State.DONE for it in self._subtasks.get(item.id, ())):
                above = [ancestor.state for ancestor in self.ancestors(item)]
                in_checklist = not item.label and State.OPEN in above[:1]
                if State.BLOCKED not in above and not in_checklist:
                    yield item

    def closed_by(self, *items: Item) -> list[Item]:
        """Return what is ticked when these items finish: the items, their checklists, and parents left with no work."""
        closed: dict[str, Item] = {}
        for item in items:
            closed |= {each.id: each for each in item.walk() if each.state == State.OPEN}
            for parent in self.ancestors(item):
                if parent.state != State.OPEN or any(each.id not in closed for each in self.waits_for(parent)):
                    break
                closed[parent.id] = parent
        return list(closed.values())

    def checks_of(self, *items: Item) -> list[str]:
        """Return the `check` commands of all items that finishing these would tick."""
        return list(dict.fromkeys(check for closed in self.closed_by(*items) for check in closed.values("check")))

    def prunable(self) -> list[Item]:
        """Return the done top-level items. An item and its sub-tasks may share fields, so they only go together."""

        def top_id(item: Item) -> str:
            return [item, *self.ancestors(item)][-1].id

        unfinished = {top_id(item) for item in self.items if item.state != State.DONE}
        return [root for root in self.roots if top_id(root) not in unfinished]

    @cached_property
    def _parents(self) -> dict[str, Item]:
        parents = {child.id: item for item in self.items for child in item.children}
        for root in self.roots if self.format.nests_by_label else ():
            stem = (root.label or "").rpartition(".")[0]
            if stem in self.by_id and self.by_id[stem].place < root.place:
                parents[root.id] = self.by_id[stem]
        return parents

    @cached_property
    def _subtasks(self) -> dict[str, list[Item]]:
        subtasks: dict[str, list[Item]] = {}
        for item in self.items:
            for ancestor in self.ancestors(item) if item.label else ():
                subtasks.setdefault(ancestor.id, []).append(item)
        return subtasks
