"""Writes items back into a prd.json, changing only the values that differ."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ralphkit.errors import InputError
from ralphkit.project.plan.formats.prd import json_text
from ralphkit.project.plan.formats.prd.json_text import Style, margin_at
from ralphkit.project.plan.formats.prd.stories import (
    AFTER,
    DONE,
    LISTS,
    TITLES,
    Stories,
    done_key,
    key_in,
    label_of,
    read_story,
)
from ralphkit.project.plan.item import FIELDS, LIST_FIELDS, Item, State
from ralphkit.project.plan.plan import Plan


def as_stories(item: Item) -> list[Item]:
    """Flatten an item and its sub-tasks into a list. Stories do not nest, so each sub-task names its parent."""
    _, *parts = item.walk()
    item = replace(item, label=item.label or item.id) if parts else item
    return [item, *(replace(each, raw={**each.raw, "parent": item.label}) for each in parts)]


def with_stories(
    plan: Plan, by_place: Mapping[int, Item | None], new: Sequence[Item] = (), first: bool = False
) -> Plan:
    """Return the plan with the stories in `by_place` replaced, or dropped for None, and `new` added last or `first`."""
    if not (by_place or new):
        return plan
    text, style, entries = _with_a_list(plan.text), Style.of(plan.text), []
    if not (found := Stories.find(text)):
        raise InputError(plan.path, None, 'this file has no list of stories to add to. Write `"userStories": []`.')
    for place, member in enumerate(found.members):
        entry = text[member.start : member.end]
        if place not in by_place:
            entries.append(entry)
        elif item := by_place[place]:
            entries.append(json_text.with_values(entry, _story_of(item, found), style))
    outer = margin_at(text, found.start)
    margin = margin_at(text, found.members[-1].start) if found.members else outer + style.indent
    added = [style.dump(_story_of(item, found), margin) for item in new]
    array = json_text.with_entries(
        text[found.start : found.end], added + entries if first else entries + added, style, outer
    )
    return plan.with_text(text[: found.start] + array + text[found.end :])


def _with_a_list(text: str) -> str:
    """Return the text with an empty list of stories added, if it is an object that has none."""
    if Stories.find(text) or not (found := re.fullmatch(r"(\W*?)(\{.*\})(\s*)", text, re.DOTALL)):
        return text
    return found[1] + json_text.with_values(found[2], {LISTS[0]: [], **json.loads(found[2])}, Style.of(text)) + found[3]


def _story_of(item: Item, file: Stories) -> dict[str, Any]:
    """Return the story that an item was read from, with only the item's changes applied to it."""
    story, original = dict(item.raw), read_story(item.raw)
    if item.label != original.label:
        story = {"id": item.label} | {key: value for key, value in story.items() if key != "id"}
    if item.title != original.title:
        story[key_in(story, TITLES, filled=True) or file.usual(TITLES)] = item.title
    if more := [note.removeprefix("- ") for note in item.notes if note not in original.notes]:
        _add_notes(story, more)
    for name in FIELDS:
        if item.values(name) != original.values(name):
            _set_field(story, name, item.values(name), file)
    if item.state != original.state or not item.lines:
        _set_state(story, item.state, original.state, file)
    return story


def _add_notes(story: dict[str, Any], notes: list[str]) -> None:
    earlier = story.get("notes") or ""
    story["notes"] = [*earlier, *notes] if isinstance(earlier, list) else "\n".join([str(earlier), *notes]).lstrip()


def _set_field(story: dict[str, Any], name: str, values: list[str], file: Stories) -> None:
    if name == "after":
        as_typed = {label_of(each): each["id"] for each in file.stories if "id" in each}
        key = key_in(story, AFTER, filled=True) or key_in(story, AFTER) or file.usual(AFTER)
        story[key] = [as_typed.get(id, id) for id in values]
    elif values:
        story[name] = values if name in LIST_FIELDS or values[1:] else values[0]
    else:
        del story[name]


def _set_state(story: dict[str, Any], state: State, earlier: State, file: Stories) -> None:
    key = done_key(story) or file.usual(DONE)
    if key != "status":
        story[key] = state == State.DONE
    if key == "status" or (earlier == State.BLOCKED == read_story(story).state != state):
        story["status"] = state.value
