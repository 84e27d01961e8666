"""Reads a prd.json as a plan, in which each story is an item."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from ralphkit.errors import InputError
from ralphkit.project.plan.formats.prd.json_text import Member, members
from ralphkit.project.plan.item import FIELDS, LIST_FIELDS, MODEL_NAME, Field, Ids, Item, State
from ralphkit.system.user_files import BYTE_ORDER_MARK

# Each tuple lists the names that tools have for one key. A new story gets the name its file uses, or else the first.
LISTS = ("userStories", "stories", "user_stories", "tasks", "features")
TITLES = ("title", "name", "description")
DONE = ("passes", "complete", "completed", "tested", "done", "status")
AFTER = ("dependsOn", "dependencies", "depends_on", "blockedBy", "after")
CRITERIA = ("acceptanceCriteria", "acceptance_criteria", "steps")
_MEANS_DONE = ("true", "1", "done", "complete", "completed", "passed")
_MEANS_BLOCKED = ("blocked", "cancelled", "canceled", "skipped", "deferred")
_JSON_RULES = "JSON has no comments, no code fence and no comma after the last entry, and cannot be empty."
_RANKS = {"critical": 0, "must": 1, "high": 1, "should": 2, "medium": 2, "could": 3, "low": 3}

Story = Mapping[str, Any]


@dataclass(frozen=True)
class Stories:
    """Holds the array of stories in a prd.json, and where it is in the text."""

    # The offsets at which the array starts and ends.
    start: int
    end: int
    members: Sequence[Member]
    stories: Sequence[Story]

    @classmethod
    def find(cls, text: str) -> "Stories | None":
        top = members(text) if text.strip(f"{BYTE_ORDER_MARK} \t\r\n")[:1] == "{" else None
        if top is None:
            start, end = text.find("["), text.rfind("]") + 1
        elif array := next((each for key in LISTS for each in top if each.key == key), None):
            start, end = array.value_start, array.end
        else:
            return None
        if text[start : start + 1] != "[":
            return None
        found = members(text, start)
        return cls(start, end, found, [each.value for each in found if isinstance(each.value, dict)])

    def usual(self, names: Sequence[str]) -> str:
        """Return the first of these key names that some story uses, or `names[0]` if none does."""
        return next((name for name in names if any(name in story for story in self.stories)), names[0])


def parse_json(path: str, text: str) -> object:
    try:
        return json.loads(text.removeprefix(BYTE_ORDER_MARK))
    except json.JSONDecodeError as error:
        raise InputError(path, error.lineno, f"this is not valid JSON: {error.msg}. {_JSON_RULES}") from None
    except (RecursionError, ValueError):
        raise InputError(path, None, "this JSON is nested too deeply, or has too long a number.") from None


def read_stories(path: str, text: str) -> tuple[Item, ...]:
    """Return the top-level items of a prd.json, the most important first."""
    data = parse_json(path, text)
    if not (isinstance(data, dict | list) and (found := Stories.find(text))):
        return ()
    ids, items = Ids(map(label_of, found.stories)), list[Item]()
    for member in found.members:
        lines = member.lines_in(text)
        if not isinstance(member.value, dict):
            raise InputError(
                path, lines.start + 1, 'this is not a story. Write one as {"title": "…", "passes": false}.'
            )
        item = read_story(member.value, lines)
        items.append(replace(item, id=ids.next(item.label, item.title), place=len(items)))
    items.sort(key=lambda item: rank_of(item.raw))
    return _nested(items)


def read_story(story: Story, lines: range = range(0)) -> Item:
    title_key = key_in(story, TITLES, filled=True)
    fields = [Field(name, value, lines) for name in FIELDS for value in _field_values(story, name)]
    mark = str(story.get(done_key(story) or "")).lower()
    is_blocked = str(story.get("status")).lower() in _MEANS_BLOCKED or any(field.name == "blocked" for field in fields)
    known = {"id", "priority", "parent", title_key, done_key(story), *AFTER, *FIELDS}
    known -= set() if any(field.name == "model" for field in fields) else {"model"}
    return Item(
        title=" ".join(str(story.get(title_key or "", "")).split()),
        label=label_of(story),
        state=State.DONE if mark in _MEANS_DONE else State.BLOCKED if is_blocked else State.OPEN,
        fields=tuple(fields),
        notes=tuple(line for key, value in story.items() if key not in known for line in _note_lines(key, value)),
        lines=lines,
        raw=story,
    )


def label_of(story: Story) -> str | None:
    return _as_id(story["id"]) or None if story.get("id") is not None else None


def done_key(story: Story) -> str | None:
    """Return the key that says whether a story is done. A boolean is preferred, since `completed` can hold a date."""
    flags = (name for name in DONE if isinstance(story.get(name), bool))
    return next(flags, None) or key_in(story, ["status", *DONE])


def key_in(story: Story, names: Iterable[str], filled: bool = False) -> str | None:
    """Return the first of `names` that the story has as a key. With `filled`, its value must not be empty."""
    return next((name for name in names if name in story and (story[name] or not filled)), None)


def rank_of(story: Story) -> float:
    """Return a story's priority as a number, where lower is more important. A story with none comes last."""
    priority = str(story.get("priority")).strip().lower()
    return float(number[1]) if (number := re.match(r"p?(-?\d+(?:\.\d+)?)", priority)) else _RANKS.get(priority, inf)


def _as_id(value: object) -> str:
    """Turn a value into an id that is safe in the names of files and git refs."""
    return re.sub(r"[^\w.-]+|\.{2,}|\.(?=lock$)", "-", str(value)[:100]).strip(".-")


def _field_values(story: Story, name: str) -> list[str]:
    value = story.get(key_in(story, AFTER, filled=True) or "") if name == "after" else story.get(name)
    if name == "model" and not re.fullmatch(MODEL_NAME, str(value)):
        return []
    if value is True:
        return ["it is marked as blocked"] * (name == "blocked")
    entries = value if isinstance(value, list) else [value] * bool(value)
    values = [as_text(each.get("id", each) if isinstance(each, dict) else each) for each in entries]
    if name == "after":
        values = [_as_id(part.strip()) for each in values for part in each.split(",")]
    return list(filter(None, [", ".join(values)] if name in LIST_FIELDS else values))


def _note_lines(key: str, value: object) -> Iterator[str]:
    name = "Acceptance criteria" if key in CRITERIA[:2] else key.capitalize() if key.islower() else key
    if isinstance(value, list) and value:
        yield f"- {name}:"
        yield from (f"  - {as_text(each)}" for each in value)
    elif isinstance(value, str) and "```" in value:  # A code block needs its lines.
        first, *rest = value.strip().splitlines()
        yield from (f"- {name}: {first}", *(f"  {line}".rstrip() for line in rest))
    elif value:
        yield f"- {name}: {as_text(value)}"


def as_text(value: object) -> str:
    """Return any JSON value as one line of text."""
    return " ".join((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split())


def _nested(items: Sequence[Item]) -> tuple[Item, ...]:
    """Nest each story under the one that its `parent` names, unless that is a sub-task too. Return the top level."""
    uses = Counter(item.label for item in items)
    tops = {item.id for item in items if not item.raw.get("parent") and uses[item.label] == 1}
    children: dict[str, list[Item]] = {}
    for item in items:
        parent = _as_id(item.raw.get("parent") or "")
        children.setdefault(parent if parent in tops and item.label else "", []).append(item)
    return tuple(replace(item, children=tuple(children.get(item.id, ()))) for item in children.get("", ()))
