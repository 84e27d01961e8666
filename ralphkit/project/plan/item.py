"""Defines an item of the plan, with its fields and its id, whatever the format of its file."""

import dataclasses
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

LIST_FIELDS = ("spec", "paths", "after", "rewrites")
FIELDS = ("spec", "paths", "after", "check", "rewrites", "kind", "model", "blocked")
# These fields excuse an item from a check, or raise its price, so no builder may set them.
GRANTS = ("rewrites", "kind", "model")
# Plans also speak of data models, as in `model: User` or `model: app/user.py`. Such a line is a note.
MODEL_NAME = r"(?![^\s`]*\.[a-z]{1,4}\b)(?:opus|sonnet|haiku|[\w./:@-]*\d[\w./:@-]*|\w+/[\w./:@-]+|[a-z]+-[a-z-]+)"
# An item of one of these kinds changes no behaviour, and so needs no proof.
KINDS = ("refactor", "docs", "tests", "chore")
# A line such as `Check: the output is sorted` may be a command or prose. Its field gets this name.
UNCLEAR_CHECK = "Check"
OPTIONAL = "optional"
# An item that a session has blocked without a question gets this as its reason.
NO_REASON = "the session gave no reason"


class State(StrEnum):
    OPEN = "open"
    DONE = "done"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Field:
    name: str
    value: str
    # This is empty for a field that does not stand in the plan's file.
    lines: range = range(0)


@dataclass(frozen=True)
class Citation:
    """Links an item to a section that it names in its tool's own way, as with `[US1]` or `_Requirements: 1.2_`."""

    ref: str
    # If the item is for just one numbered clause of the section, this is its name, such as `1.2` or `FR-1`.
    clause: str = ""


@dataclass(frozen=True)
class Item:
    title: str
    id: str = ""
    label: str | None = None
    state: State = State.OPEN
    fields: tuple[Field, ...] = ()
    notes: tuple[str, ...] = ()
    children: tuple["Item", ...] = ()
    # The item's lines in its file, counted from 0.
    lines: range = range(0)
    # In Markdown, the first line after the title, and the indent and bullet before the task box.
    title_end: int = 0
    prefix: str = "- "
    # A number that is unique to the item in its file: its first line or its index, as its format chooses.
    place: int = 0
    # Whatever else its format needs in order to write it back. Only that format looks inside.
    raw: Mapping[str, Any] = dataclasses.field(default_factory=dict, hash=False)
    # The titles of the headings above it, the outermost first.
    headings: tuple[str, ...] = ()
    # This is false for a heading such as `### Task 1`, whose steps have the boxes.
    is_box: bool = True
    is_optional: bool = False
    # This says why it is not to be built, such as "optional". It is empty for most items.
    left_out: str = ""
    # What its own words name, which counts as more values of `spec` and `after`.
    citations: tuple[Citation, ...] = ()
    needs: tuple[str, ...] = ()

    @property
    def line(self) -> int:
        """Return the number of the item's first line, counted from 1 for messages."""
        return self.lines.start + 1

    @property
    def wording(self) -> str:
        """Return the title without bold, final punctuation or case, for comparing. `-v` and `-V` still differ."""
        words = re.sub(r"^\*\*|\*\*$|[.!]$", "", self.title).split()
        return " ".join(word.casefold() if word[0].isalpha() else word for word in words)

    @property
    def has_label_in_title(self) -> bool:
        """Say whether the label is the title's first word too, as in "S3 uploads work". A bare number never is."""
        label = self.label or ""
        return bool(label) and not label.isdigit() and self.title.partition(" ")[0] == label

    @property
    def checklist(self) -> list["Item"]:
        """List the unlabelled boxes under the item, which are built and ticked with it."""
        steps = (child for child in self.children if not (child.label or child.left_out))
        return [each for step in steps for each in (step, *step.checklist)]

    def with_state_of_steps(self) -> "Item":
        """Return a task that is a heading in the state of its steps. It is left out if all of them are."""
        steps = self.checklist or self.children
        states = {step.state for step in steps}
        state = next(each for each in (State.BLOCKED, State.OPEN, State.DONE) if each in states)
        return replace(self, state=state, left_out=self.left_out or steps[0].left_out)

    @property
    def words(self) -> str:
        """Return the title and the notes of the item and of its checklist."""
        return "\n".join(line for each in (self, *self.checklist) for line in (each.title, *each.notes))

    def values(self, name: str) -> list[str]:
        stated = [value for field in self.fields if field.name == name for value in field_values(field)]
        return list(dict.fromkeys([*stated, *implied])) if (implied := self._implied(name)) else stated

    def _implied(self, name: str) -> list[str]:
        """Return the values that the item's own words give a field."""
        if name == "spec":
            return [each.ref for each in self.citations]
        return list(self.needs) if name == "after" else []

    @property
    def kind(self) -> str | None:
        """Return the item's own `kind`, if it is one that needs no proof. Other tools have kinds such as `feature`."""
        return next(filter(KINDS.__contains__, (value.lower().rstrip(".") for value in self.values("kind"))), None)

    def with_values(self, name: str, values: Iterable[str]) -> "Item":
        """Return the item with these as its only values for the field `name`."""
        unique = list(dict.fromkeys(values))
        if unique == self.values(name):
            return self
        unique = [value for value in unique if value not in self._implied(name)]
        new = [Field(name, text) for text in ([", ".join(unique)] if name in LIST_FIELDS else unique) if text]
        fields = [*(field for field in self.fields if field.name != name), *new]
        return replace(self, fields=tuple(sorted(fields, key=lambda field: FIELDS.index(field.name.lower()))))

    def walk(self) -> Iterator["Item"]:
        """Yield the item and then all items nested under it, depth first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def labelled_title(self) -> str:
        label = self.label if self.is_box else (self.label or "").replace("-", " ")
        return f"{label}: {self.title}" if label else self.title

    def to_markdown(self, prefix: str = "- ", first_line: Callable[["Item"], str] = labelled_title) -> str:
        mark = {State.OPEN: " ", State.DONE: "x", State.BLOCKED: "!"}[self.state]
        indent = indent_under(prefix)
        lines = [f"{prefix}[{mark}]{'*' * self.is_optional} {first_line(self)}"]
        lines += [f"{indent}- {field.name}: {field.value}" for field in self.fields]
        lines += [f"{indent}{note}".rstrip() for note in self.notes]
        return "\n".join([*lines, *(child.to_markdown(f"{indent}- ", first_line) for child in self.children)])


class Ids:
    """Gives out ids. An item's id is its label, or a hash of its words if the label is missing or not unique."""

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
    """Return the indent for the lines under a list item with this prefix, keeping quote marks and tabs."""
    return re.sub(r"[^>\t]", " ", prefix)


def field_values(field: Field) -> list[str]:
    """Return a field's values, split at commas for a list field, and without backticks or link syntax."""
    parts = field.value.split(",") if field.name in LIST_FIELDS else [field.value]
    values = (re.sub(r"^`([^`]*)`$|^\[.*\]\((.*)\)$", r"\1\2", part.strip()) for part in parts)
    # A planner that has nothing to put in a field often writes "none" or the like.
    return [value for value in values if value.lower() not in ("", "none", "n/a", "-")]
