"""Defines the plan as an immutable value: its items, how they nest, and which can be worked on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ralphkit.events import Counts
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.reading import Reading, read_with
from ralphkit.project.plan.teams import Teams
from ralphkit.project.plan.turns import Turns

if TYPE_CHECKING:
    from ralphkit.project.plan.format import PlanFormat


class Doubt(NamedTuple):
    """Warns of a line that was probably meant as an item or a field, and is read as neither."""

    # This counts from 1.
    line: int
    advice: str
    # Whether an open task may have gone unread, so that the plan cannot count as finished.
    hides_work: bool = False
    headings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    path: str
    text: str
    format: "PlanFormat"
    # The top-level items.
    roots: tuple[Item, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    # The error, if this is an agent's copy of the plan and could not be parsed.
    fault: str = ""
    # This is None while the items are just as the text has them.
    reading: Reading | None = field(default=None, hash=False)

    def with_text(self, text: str) -> "Plan":
        """Return the plan that another text of its file makes, when that is read in the same way."""
        parsed = self.format.read(self.path, text)
        return read_with(parsed, self.reading) if self.reading else parsed

    @cached_property
    def items(self) -> list[Item]:
        return [item for root in self.roots for item in root.walk()]

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def counts(self) -> Counts:
        states = Counter(item.state for item in self.items if item.is_box)
        return Counts(states[State.OPEN], states[State.DONE], states[State.BLOCKED])

    @cached_property
    def unfinished(self) -> list[Item]:
        """List the open and the blocked items, except those that are left out."""
        return [item for item in self.items if item.state != State.DONE and not item.left_out]

    @cached_property
    def left_out(self) -> list[Item]:
        """List the unticked items that are not to be built. A task that is a heading stands for its steps."""
        steps = {each.id for root in self.roots if root.left_out and not root.is_box for each in [*root.walk()][1:]}
        return [item for item in self.items if item.state != State.DONE and item.left_out and item.id not in steps]

    @cached_property
    def teams(self) -> Teams:
        return Teams(list(self.to_build()), self.format.tests_come_first)

    @cached_property
    def turns(self) -> Turns:
        return Turns(self)

    def ancestors(self, item: Item) -> Iterator[Item]:
        while parent := self._parents.get(item.id):
            yield parent
            item = parent

    def top_of(self, item: Item) -> Item:
        """Return the outermost item that this one is part of, which may be itself."""
        return [item, *self.ancestors(item)][-1]

    def is_task(self, item: Item) -> bool:
        """Say whether an item is more than a step in another's checklist."""
        return bool(item.label) or item.id not in self._parents

    def inherited(self, item: Item, name: str) -> list[str]:
        """Return the item's values for a field, or else those of its nearest ancestor that has any."""
        return next(filter(None, (each.values(name) for each in (item, *self.ancestors(item)))), [])

    def all_values(self, items: Iterable[Item], name: str) -> list[str]:
        """Return the values that any of the items has or inherits for a field, each once."""
        return list(dict.fromkeys(value for item in items for value in self.inherited(item, name)))

    def kind_of(self, item: Item) -> str | None:
        """Return the kind that excuses the item from proof, which is its own or else its nearest ancestor's."""
        return next((each.kind for each in (item, *self.ancestors(item)) if each.values("kind")), None)

    def has_own_work(self, item: Item) -> bool:
        """Say whether a parent is built by itself, ahead of its sub-tasks, and not just ticked with the last one."""
        subtasks = self._subtasks.get(item.id)
        return bool(subtasks and self.format.has_own_work(item, subtasks))

    def only_groups_optional_tasks(self, item: Item) -> bool:
        subtasks = self._subtasks.get(item.id)
        return bool(subtasks and all(each.is_optional for each in subtasks) and not self.has_own_work(item))

    def subtasks_after(self, item: Item) -> list[Item]:
        """Return the unfinished sub-tasks of a parent that is built ahead of them."""
        return [each for each in self._subtasks[item.id] if each.state != State.DONE] if self.has_own_work(item) else []

    def waits_for(self, item: Item) -> list[Item]:
        """Return the unfinished items that `item` needs.

        Those are its parts, any parent with work of its own, and the items in its or its ancestors' `after`.
        """
        above = list(self.ancestors(item))
        named = (self.by_id[id] for each in (item, *above) for id in each.values("after") if id in self.by_id)
        # A test that has to fail first lands with the code that it tests, so that code cannot wait for it.
        needed = [each for each in named if each.state != State.DONE and not self.teams.is_failing_test(each)]
        family = (*self._parts_of(item), *filter(self.has_own_work, above))
        return [*needed, *(each for each in family if each.state != State.DONE)]

    def ready(self, is_wanted: Callable[[Item], bool] = lambda _: True) -> Iterator[Item]:
        """Yield the wanted items that a session could take now, in order."""
        return self.turns.first_among(item for item in self.to_build() if is_wanted(item) and not self.waits_for(item))

    def to_build(self) -> Iterator[Item]:
        """Yield the open items that need a session, now or later. A checklist needs none, nor a parent of open work."""
        for item in self.unfinished:
            if item.state == State.OPEN and all(it.state == State.DONE for it in self._parts_of(item)):
                above = [ancestor.state for ancestor in self.ancestors(item)]
                in_checklist = not item.label and State.OPEN in above[:1]
                if State.BLOCKED not in above and not in_checklist:
                    yield item

    def closed_by(self, *items: Item) -> list[Item]:
        """Return what is ticked when these items finish: the items, their checklists, and parents left with no work."""
        closed: dict[str, Item] = {}
        for item in items:
            below = item.checklist if self.has_own_work(item) else [it for it in item.walk() if not it.left_out]
            closed |= {each.id: each for each in (item, *below) if each.state == State.OPEN}
            for parent in self.ticked_through(item):
                if parent.state != State.OPEN or any(each.id not in closed for each in self.waits_for(parent)):
                    break
                closed[parent.id] = parent
        return list(closed.values())

    def ticked_through(self, item: Item) -> list[Item]:
        """Return the parents that are done only when this item is, the nearest first."""
        return [parent for parent in self.ancestors(item) if not self.has_own_work(parent)]

    def _parts_of(self, item: Item) -> list[Item]:
        subtasks = () if self.has_own_work(item) else self._subtasks.get(item.id, ())
        return [each for each in subtasks if not each.left_out]

    def checks_of(self, *items: Item) -> list[str]:
        """Return the `check` commands of all items that finishing these would tick."""
        return list(dict.fromkeys(check for closed in self.closed_by(*items) for check in closed.values("check")))

    def prunable(self) -> list[Item]:
        """Return the done top-level items. An item and its sub-tasks may share fields, so they only go together."""
        unfinished = {self.top_of(item).id for item in self.items if item.state != State.DONE}
        return [root for root in self.roots if self.top_of(root).id not in unfinished]

    @cached_property
    def _parents(self) -> dict[str, Item]:
        parents = {child.id: item for item in self.items for child in item.children}
        for root in self.roots if self.format.nests_by_label else ():
            stem = (root.label or "").rpartition(".")[0]
            if stem in self.by_id and self.by_id[stem].is_box and self.by_id[stem].place < root.place:
                parents[root.id] = self.by_id[stem]
        return parents

    @cached_property
    def _subtasks(self) -> dict[str, list[Item]]:
        subtasks: dict[str, list[Item]] = {}
        for item in self.items:
            for ancestor in self.ancestors(item) if item.label else ():
                subtasks.setdefault(ancestor.id, []).append(item)
        return subtasks
