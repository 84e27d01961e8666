"""Rewrites just the lines of an item that differ, so that its marks, its layout and its sub-tasks stay as typed."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from ralphkit.project.markdown import split_lines
from ralphkit.project.plan.formats.markdown.splices import Splice, insert_at
from ralphkit.project.plan.formats.markdown.task_headings import task_label
from ralphkit.project.plan.item import Item, indent_under
from ralphkit.project.plan.plan import Plan

FirstLine = Callable[[Item], str]


def edited(plan: Plan, old: Item, new: Item, first_line: FirstLine) -> Iterator[Splice]:
    """Yield the splices that turn `old` into `new`. `first_line` writes an item's label and title."""
    if old.is_box and old.id != new.id:
        yield Splice(old.lines, new.to_markdown(old.prefix, first_line).split("\n"))
        return
    indent = indent_under(old.prefix) if old.is_box else ""
    if old.title != new.title:
        line = new.to_markdown(old.prefix, first_line).partition("\n")[0]
        yield Splice(range(old.lines.start, old.title_end), [line if old.is_box else old.prefix + spelled_out(new)])
    yield from _body_edited(plan, old, new, indent)
    prefix = old.children[0].prefix if old.children else f"{indent}- "
    for before, after in zip_longest(old.children, new.children):
        if before and after:
            yield from edited(plan, before, after, first_line)
        elif before:
            yield Splice(before.lines)
        else:
            yield insert_at(old.lines.stop, after.to_markdown(prefix, first_line).split("\n"))


def spelled_out(item: Item) -> str:
    """Return an item's label and title as other tools write them: `T001 Title`, `2. Title` or `Task 3: Title`."""
    if not item.label or item.has_label_in_title or task_label(item.title) == item.label:
        return item.title
    if item.label.startswith(("Task-", "Iteration-")):
        return f"{item.label.replace('-', ' ')}: {item.title}"
    separator = "." if item.label.isdigit() else ":" if item.label.startswith("R") else ""
    return f"{item.label}{separator} {item.title}"


def _body_edited(plan: Plan, old: Item, new: Item, indent: str) -> Iterator[Splice]:
    """Yield the splices for an item's fields and notes, which leave each line that still says the same as it is."""
    was, now = ([(field.name, field.value) for field in item.fields] for item in (old, new))
    yield from (Splice(field.lines) for field in old.fields if field.lines and (field.name, field.value) not in now)
    added = [f"{indent}- {name}: {value}" for name, value in now if (name, value) not in was]
    yield insert_at(old.title_end, added)
    if old.notes == new.notes:
        return
    taken = {
        number for lines in (*(it.lines for it in old.children), *(it.lines for it in old.fields)) for number in lines
    }
    lines, notes = split_lines(plan.text), [note for note in new.notes if note.strip()]
    own = [number for number in range(old.title_end, old.lines.stop) if number not in taken and lines[number].strip()]
    matcher = SequenceMatcher(None, [lines[n].strip(" \t\r\n>") for n in own], [it.strip() for it in notes], False)
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        if tag != "equal":
            line = own[start] if start < stop else own[start - 1] + 1 if start else old.title_end
            yield insert_at(line, [indent + note for note in notes[new_start:new_stop]])
            yield from (Splice(range(number, number + 1)) for number in own[start:stop])
