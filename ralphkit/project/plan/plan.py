"""The plan as a value: its items, how they nest, and which can be worked on."""

import dataclasses
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from ralphkit.events import Counts

LIST_FIELDS = ("spec", "paths", "after", "rewrites")
FIELDS = ("spec", "paths", "after", "check", "rewrites", "blocked")
UNCLEAR_CHECK = "Check"


class State(StrEnum):
    OPEN = "open"
    DONE = "done"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Field:
    name: str
    value: str
    lines: range = range(0)


@dataclass(frozen=True)
class Item:
    title: str
    id: str = ""
    label: str | None = None
    state: State = State.OPEN
    fields: tuple[Field, ...] = ()
    notes: tuple[str, ...] = ()
    children: tuple["Item", ...] = ()
    # Where it stands in its file; lines count from 0.
    lines: range = range(0)
    title_end: int = 0
    prefix: str = "- "
    # What tells it from the others in its file: its first line or, in a PRD, its index.
    place: int = 0
    # What a PRD has for it.
    story: Mapping[str, Any] = dataclasses.field(default_factory=dict, hash=False)

    @property
    def line(self) -> int:
        return self.lines.start + 1

    @property
    def wording(self) -> str:
        """The title, less what a person would overlook in comparing two. `-v` and `-V` still differ."""
        words = re.sub(r"^\*\*|\*\*$|[.!]$", "", self.title).split()
        return " ".join(word.casefold() if word[0].isalpha() else word for word in words)

    def values(self, name: str) -> list[str]:
        return [value for field in self.fields if field.name == name for value in field_values(field)]

    def with_values(self, name: str, values: Iterable[str]) -> "Item":
        """With these as its only values for a field."""
        unique = list(dict.fromkeys(values))
        if unique == self.values(name):
            return self
        new = [Field(name, text) for text in ([", ".join(unique)] if name in LIST_FIELDS else unique) if text]
        fields = [*(field for field in self.fields if field.name != name), *new]
        return replace(self, fields=tuple(sorted(fields, key=lambda field: FIELDS.index(field.name.lower()))))

    def walk(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def to_markdown(self, prefix: str = "- ") -> str:
        mark = {State.OPEN: " ", State.DONE: "x", State.BLOCKED: "!"}[self.state]
        indent = indent_under(prefix)
        lines = [f"{prefix}[{mark}] {f'{self.label}: ' if self.label else ''}{self.title}"]
        lines += [f"{indent}- {field.name}: {field.value}" for field in self.fields]
        lines += [f"{indent}{note}".rstrip() for note in self.notes]
        return "\n".join([*lines, *(child.to_markdown(f"{indent}- ") for child in self.children)])


class Ids:
    """An item's id is its label, unless another has that too. Then it comes from its words."""

    def __init__(self, labels: Iterable[str | None]) -> None:
        self._labels = Counter(labels)
        self._derived: Counter[str] = Counter()

    def next(self, label: str | None, words: str) -> str:
        if label and self._labels[label] == 1:
            return label
        stem = "i-" + hashlib.sha256(words.encode(errors="replace")).hexdigest()[:6]
        self._derived[stem] += 1
        return stem if self._derived[stem] == 1 else f"{stem}-{self._derived[stem]}"


def indent_under(prefix: str) -> str:
    return re.sub(r"[^>\t]", " ", prefix)


def field_values(field: Field) -> list[str]:
    parts = field.value.split(",") if field.name in LIST_FIELDS else [field.value]
    values = (re.sub(r"^`([^`]*)`$|^\[.*\]\((.*)\)$", r"\1\2", part.strip()) for part in parts)
    # A planner that has nothing to put in a field often says so.
    return [value for value in values if value.lower() not in ("", "none", "n/a", "-")]


@dataclass(frozen=True)
class Plan:
    path: str
    text: str
    roots: tuple[Item, ...]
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

    @cached_property
    def _parents(self) -> dict[str, Item]:
        parents = {child.id: item for item in self.items for child in item.children}
        # Kiro writes 2.1 beside 2, not indented under it.
        for root in (root for root in self.roots if not root.story):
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
