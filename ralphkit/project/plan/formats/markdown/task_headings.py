"""Makes one item of a heading such as `### Task 1: Totals`, with its prose as notes and its boxes as steps."""

import re
from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse, takewhile

from ralphkit.project.plan.formats.markdown.outline import Heading, Outline
from ralphkit.project.plan.item import FIELDS, MODEL_NAME, OPTIONAL, Field, Ids, Item
from ralphkit.project.plan.plan import Plan

FIELDS_UNDER_A_HEADING = (
    "A task that is a heading has its fields right below that line, with no indent. It is ticked by ticking all of its "
    "steps, and cannot be split."
)
TASK = re.compile(r"(?i)\W*(task|iteration)[\s-]?(\d{1,6}(?:\.\d{1,6})*[a-z]?)\b[\s:.)\-\u2013\u2014]*(.*)")
_CRITERIA = re.compile(r"(?i)criteria|definition of done")
_FIELD = re.compile(rf" {{0,3}}- (?!model: (?! *`?{MODEL_NAME}`?$))({'|'.join(FIELDS)}): +(.*)")


def has_task_headings(plan: Plan) -> bool:
    return not all(root.is_box for root in plan.roots)


def task_headings(outline: Outline, words: tuple[str, ...]) -> list[Heading]:
    """Return the headings that start with one of `words` and a number, except a title and those that hold others."""
    found = [each for each in outline.headings if each.level > 1 and (task_label(each.title) or "").startswith(words)]
    return [
        it for it, after in zip(found, [*found[1:], None], strict=False) if not after or after.lines.start >= it.end
    ]


def with_task_headings(outline: Outline, roots: Sequence[Item], words: tuple[str, ...]) -> tuple[Item, ...]:
    """Return the top-level items, with each task's heading in place of its steps."""
    headings, result = task_headings(outline, words), {root.place: root for root in roots}
    ids, with_boxes = Ids(task_label(each.title) for each in headings), {root.headings for root in roots}
    starts = [root.lines.start for root in roots]
    for heading in headings:
        inside = roots[bisect(starts, heading.lines.start) : bisect_left(starts, heading.end)]
        # Tasks often follow a list of criteria with no heading in between, and are no part of that list.
        above = (it for n, it in enumerate(heading.trail[:-1], 1) if heading.trail[:n] not in with_boxes)
        trail = tuple(filterfalse(_CRITERIA.search, above))
        inside = [_under((*trail, *root.headings[len(heading.trail) - 1 :]), root) for root in inside]
        result |= {root.place: root for root in inside}
        if steps := list(takewhile(_is_a_step, inside)):
            end = inside[len(steps)].lines.start if inside[len(steps) :] else heading.end
            for step in steps:
                del result[step.place]
            task = _task(outline, heading, steps, end, trail)
            result[task.place] = replace(task, id=ids.next(task.label, heading.title))
    return tuple(result[place] for place in sorted(result))


def task_label(title: str) -> str | None:
    """Return `Task-1` for a title that starts with "Task 1"."""
    return f"{found[1].capitalize()}-{found[2]}" if (found := TASK.match(title)) else None


def as_step(item: Item) -> Item:
    """Return a box and those under it as parts of a checklist. A number such as 1.2 stays in its title."""
    title = item.title if not item.label or item.has_label_in_title else f"{item.label} {item.title}"
    return replace(item, label=None, title=title, children=tuple(map(as_step, item.children)))


def _under(headings: tuple[str, ...], item: Item) -> Item:
    return replace(item, headings=headings, children=tuple(_under(headings, child) for child in item.children))


def _is_a_step(item: Item) -> bool:
    """Say whether a box is a mere step. One with fields, or with a label such as R2, is an item wherever it stands."""
    return all(not (it.label or "")[:1].isalpha() and all(f.name == "blocked" for f in it.fields) for it in item.walk())


def _task(outline: Outline, heading: Heading, steps: Sequence[Item], end: int, trail: tuple[str, ...]) -> Item:
    def prose(numbers: Sequence[int]) -> list[int]:
        """Return these line numbers, less the blank lines and rules at both ends."""
        filled = [index for index, number in enumerate(numbers) if outline.lines[number].strip("-")]
        return list(numbers[filled[0] : filled[-1] + 1]) if filled else []

    def with_text_below(step: Item, stop: int) -> Item:
        below = prose(range(step.lines.stop, stop))
        notes = (*step.notes, *(outline.lines[number] for number in below))
        return replace(step, notes=notes, lines=range(step.lines.start, below[-1] + 1 if below else step.lines.stop))

    opening = range(heading.lines.stop, steps[0].lines.start)
    fields = {n: Field(it[1], it[2], range(n, n + 1)) for n in opening if (it := _FIELD.match(outline.lines[n]))}
    stops = [*(step.lines.start for step in steps[1:]), end]
    children = tuple(as_step(with_text_below(*pair)) for pair in zip(steps, stops, strict=True))
    reasons = (replace(field, lines=range(0)) for step in children for each in step.walk() for field in each.fields)
    task = Item(
        title=TASK.sub(r"\3", heading.title) or heading.title,
        label=task_label(heading.title),
        fields=(*fields.values(), *reasons),
        notes=tuple(outline.lines[n] for n in prose([n for n in opening if n not in fields])),
        children=children,
        lines=range(heading.lines.start, children[-1].lines.stop),
        title_end=heading.lines.stop,
        prefix="#" * heading.level + " ",
        place=heading.lines.start,
        headings=trail,
        is_box=False,
    )
    if all(step.is_optional for step in children):
        plain = tuple(replace(step, is_optional=False, left_out="") for step in children)
        task = replace(task, children=plain, is_optional=True, left_out=OPTIONAL)
    return task.with_state_of_steps()
