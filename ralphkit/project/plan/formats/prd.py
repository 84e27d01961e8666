"""Edits to a prd.json. Each changes only the values that differ, so that all other bytes stay."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from ralphkit.errors import InputError
from ralphkit.project.plan.formats import json_text
from ralphkit.project.plan.formats.json_text import Style, margin_at
from ralphkit.project.plan.formats.prd_parser import (
    AFTER,
    DONE,
    LISTS,
    TITLES,
    Stories,
    done_key,
    key_in,
    label_of,
    parse_prd,
    rank_of,
    read_story,
)
from ralphkit.project.plan.plan import FIELDS, LIST_FIELDS, Item, Plan, State
from ralphkit.text import one_line


def tick(plan: Plan, items: Iterable[Item]) -> Plan:
    return _edited(plan, {item.place: replace(item, state=State.DONE) for item in items})


def block(plan: Plan, item: Item, reason: str) -> Plan:
    return _edited(plan, {item.place: replace(item.with_values("blocked", [one_line(reason)]), state=State.BLOCKED)})


def reopen(plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
    own = replace(item.with_values("blocked", ()), notes=(*item.notes, *notes))
    parents = (each for each in plan.ancestors(item) if each.state == State.DONE)
    return _edited(plan, {each.place: replace(each, state=State.OPEN) for each in (own, *parents)})


def add(plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
    ranks = [rank for item in plan.items if (rank := rank_of(item.story)) < inf]
    new = []
    for number, item in enumerate(items):
        if ranks and (first or rank_of(item.story) == inf):
            priority = int(min(ranks)) - len(items) + number if first else int(max(ranks)) + 1 + number
            item = replace(item, story={**item.story, "priority": priority})
        new += _family(item)
    return _edited(plan, {}, new, first)


def remove(plan: Plan, roots: Iterable[Item]) -> Plan:
    return rewrite(plan, [(root, None) for root in roots])


def rewrite(plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
    """An item that takes another's place takes its priority too."""
    by_place: dict[int, Item | None] = {}
    new: list[Item] = []
    for old, item in changes:
        if item and item.id != old.id:
            story = {key: value for key, value in item.story.items() if key != "priority" or key in old.story}
            item = replace(item, story=story | {key: old.story[key] for key in old.story.keys() & {"priority"}})
        family = _family(item) if item else []
        places = [each.place for each in old.walk()]
        by_place |= dict.fromkeys(places) | dict(zip(places, family, strict=False))
        new += family[len(places) :]
    return _edited(plan, by_place, new)


def cite(plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
    def updated(item: Item) -> Item:
        refs = (renamed.get(item.id, {}).get(ref, ref) for ref in item.values("spec"))
        return item.with_values("spec", [*refs, *added.get(item.id, ())])

    return _edited(plan, {item.place: updated(item) for item in plan.items if item.id in {*renamed, *added}})


def _family(item: Item) -> list[Item]:
    """Stories do not nest: a sub-task names its parent."""
    _, *parts = item.walk()
    item = replace(item, label=item.label or item.id) if parts else item
    return [item, *(replace(each, story={**each.story, "parent": item.label}) for each in parts)]


def _edited(plan: Plan, by_place: Mapping[int, Item | None], new: Sequence[Item] = (), first: bool = False) -> Plan:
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
    return parse_prd(plan.path, text[: found.start] + array + text[found.end :])


def _with_a_list(text: str) -> str:
    if Stories.find(text) or not (found := re.fullmatch(r"(\W*?)(\{.*\})(\s*)", text, re.DOTALL)):
        return text
    return found[1] + json_text.with_values(found[2], {LISTS[0]: [], **json.loads(found[2])}, Style.of(text)) + found[3]


def _story_of(item: Item, file: Stories) -> dict[str, Any]:
    """The story that it came from, changed as far as the item has been."""
    story, was = dict(item.story), read_story(item.story)
    if item.label != was.label:
        story = {"id": item.label} | {key: value for key, value in story.items() if key != "id"}
    if item.title != was.title:
        story[key_in(story, TITLES, filled=True) or file.usual(TITLES)] = item.title
    if more := [note.removeprefix("- ") for note in item.notes if note not in was.notes]:
        _add_notes(story, more)
    for name in FIELDS:
        if item.values(name) != was.values(name):
            _set_field(story, name, item.values(name), file)
    if item.state != was.state or not item.lines:
        _set_state(story, item.state, was.state, file)
    return story


def _add_notes(story: dict[str, Any], notes: list[str]) -> None:
    earlier = story.get("notes") or ""
    story["notes"] = [*earlier, *notes] if isinstance(earlier, list) else "\n".join([str(earlier), *notes]).lstrip()


def _set_field(story: dict[str, Any], name: str, values: list[str], file: Stories) -> None:
    if name == "after":
        as_typed = {label_of(each): each["id"] for each in file.stories if "id" in each}
        story[key_in(story, AFTER) or file.usual(AFTER)] = [as_typed.get(id, id) for id in values]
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
