"""Reads task-master's tasks.json, in which each tag has a list of tasks, and each task may have subtasks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ralphkit.errors import InputError
from ralphkit.project.plan.formats.prd.json_text import Member, members
from ralphkit.project.plan.formats.prd.stories import label_of, parse_json, read_story
from ralphkit.project.plan.item import Ids, Item, State

MAIN_TAG = "master"
_RANKS = {"critical": 0, "high": 1, "low": 3}
_USUAL_RANK = 2
_NOT_TO_BUILD = {"deferred": "deferred", "cancelled": "cancelled", "review": "in review"}
_BOOKKEEPING = ("subtasks", "parentId", "parentTaskId", "createdAt", "updatedAt", "complexity", "expansionPrompt")


@lru_cache(maxsize=2)
def lists_by_tag(text: str) -> dict[str, Member]:
    """Return where each tag's list of tasks is. A file from before there were tags has just the one list."""

    def list_in(opening: int) -> Member | None:
        return next((it for it in members(text, opening) if it.key == "tasks" and isinstance(it.value, list)), None)

    if only := list_in(0):
        return {MAIN_TAG: only}
    tags = (each for each in members(text) if isinstance(each.value, dict))
    return {each.key: found for each in tags if (found := list_in(each.value_start))}


def prefix_of(tag: str) -> str:
    """Return what the ids of a tag's tasks start with, since every tag counts from 1."""
    return "" if tag == MAIN_TAG else f"{label_of({'id': tag})}-"


def read_tasks(path: str, text: str) -> tuple[Item, ...]:
    """Return the tasks of all tags, in each the most important first. An item's `place` is its offset in the text."""
    if not (isinstance(parse_json(path, text), dict) and (lists := lists_by_tag(text))):
        raise InputError(path, None, 'this is not as task-master writes it, which is {"master": {"tasks": […]}}.')

    def items_in(tasks: Member, tag: str, stem: str) -> list[Item]:
        found, items = members(text, tasks.value_start), []
        ids = Ids(f"{stem}{label_of(each.value)}" for each in found if isinstance(each.value, dict))
        for each in found:
            lines = each.lines_in(text)
            if not (isinstance(each.value, dict) and label_of(each.value)):
                raise InputError(path, lines.start + 1, 'this is not a task. Write one as {"id": 1, "title": "…"}.')
            item = read_task(each.value, lines)
            label, is_a_task = f"{stem}{item.label}", stem == prefix_of(tag)
            below = (it for it in members(text, each.start) if it.key == "subtasks" and isinstance(it.value, list))
            children = [child for it in below if is_a_task for child in items_in(it, tag, f"{label}.")]
            # A subtask names its siblings by their bare numbers.
            needs = tuple((prefix_of(tag) if "." in id else stem) + id for id in item.needs)
            item = replace(item, id=ids.next(label, f"{label} {item.title}"), label=label, place=each.start)
            items.append(replace(item, children=tuple(children), needs=needs, headings=(tag,)))
        return items

    def rank(item: Item) -> int:
        return _RANKS.get(str(item.raw.get("priority")), _USUAL_RANK)

    return tuple(it for tag in lists for it in sorted(items_in(lists[tag], tag, prefix_of(tag)), key=rank))


def read_task(task: Mapping[str, Any], lines: range = range(0)) -> Item:
    item, status = read_story({key: task[key] for key in task if key not in _BOOKKEEPING}, lines), task.get("status")
    left_out = _NOT_TO_BUILD.get(str(status), "")
    return replace(
        item,
        state=State.OPEN if left_out else item.state,
        left_out=left_out,
        fields=tuple(field for field in item.fields if field.name != "after"),
        needs=tuple(item.values("after")),
        raw=task,
    )
