"""The plan as a value: its items, how they nest, and which can be worked on."""

from collections import Counter
from collections.abc import Iterator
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
    roots: tuple[Item, ...] = ()
    # By line: what was probably meant as an item or a field, and is read as neither.
    doubts: tuple[tuple[int, str], ...] = ()
    # Why an agent's copy of it cannot be read.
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
        """The item's own values, else those of the nearest item above it."""
        return next(filter(None, (each.values(name) for each in (item, *self.ancestors(item)))), [])

    def waits_for(self, item: Item) -> list[Item]:
        """What must be done before `item` can be: its `after`, those above it, and its sub-tasks."""
        ids = (id for each in (item, *self.ancestors(item)) for id in each.values("after"))
        needed = [*(self.by_id[id] for id in ids if id in self.by_id), *self._subtasks.get(item.id, ())]
        return [each for each in needed if each.state != State.DONE]

    def ready(self) -> Iterator[Item]:
        """The items that a session could take now, in order."""
        for item in self.items:
            if item.state == State.OPEN and not self.waits_for(item):
                above = [ancestor.state for ancestor in self.ancestors(item)]
                in_checklist = not item.label and State.OPEN in above[:1]
                if State.BLOCKED not in above and not in_checklist:
                    yield item

    def closed_by(self, *items: Item) -> list[Item]:
        """Finishing an item finishes its checklist, and each parent whose last sub-task it is."""
        closed: dict[str, Item] = {}
        for item in items:
            closed |= {each.id: each for each in item.walk() if each.state == State.OPEN}
            for parent in self.ancestors(item):
                if parent.state != State.OPEN or any(each.id not in closed for each in self.waits_for(parent)):
                    break
                closed[parent.id] = parent
        return list(closed.values())

    def checks_of(self, *items: Item) -> list[str]:
        return list(dict.fromkeys(check for closed in self.closed_by(*items) for check in closed.values("check")))

    def prunable(self) -> list[Item]:
        """Return the done top-level items. A family with work left stays whole, as it may share fields."""

        def family(item: Item) -> str:
            return [item, *self.ancestors(item)][-1].id

        unfinished = {family(item) for item in self.items if item.state != State.DONE}
        return [root for root in self.roots if family(root) not in unfinished]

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
