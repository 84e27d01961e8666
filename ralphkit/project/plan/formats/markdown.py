"""Edits to a Markdown plan. Each splices the file's text, so that all other bytes stay."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ralphkit.project.markdown import split_lines
from ralphkit.project.plan.formats.markdown_parser import parse_plan
from ralphkit.project.plan.plan import Item, Plan, State, indent_under
from ralphkit.system.user_files import BYTE_ORDER_MARK, line_end_of
from ralphkit.text import one_line


@dataclass(frozen=True)
class Splice:
    """Replace `lines` (none, to insert) with `new` ones, which have no line ends."""

    lines: range
    new: Sequence[str] = ()


def apply(plan: Plan, splices: Iterable[Splice]) -> Plan:
    return parse_plan(plan.path, _spliced(plan, splices))


def _spliced(plan: Plan, splices: Iterable[Splice]) -> str:
    old = split_lines(plan.text)
    line_end = line_end_of(plan.text)
    unterminated = bool(old) and not old[-1].endswith(("\n", "\r"))
    if unterminated:
        old[-1] += line_end
    pieces, done = [], 0
    for splice in sorted(splices, key=lambda splice: (splice.lines.start, splice.lines.stop)):
        replaced = old[splice.lines.start] if splice.lines else line_end
        end = replaced[len(replaced.rstrip("\r\n")) :]
        pieces += [*old[done : splice.lines.start], *(line + end for line in splice.new)]
        done = splice.lines.stop
    text = "".join([*pieces, *old[done:]])
    start = BYTE_ORDER_MARK if plan.text.startswith(BYTE_ORDER_MARK) else ""
    return start + (text.removesuffix(line_end) if unterminated else text)


def insert_at(line: int, new: Sequence[str]) -> Splice:
    return Splice(range(line, line), new)


def tick(plan: Plan, items: Iterable[Item]) -> Plan:
    """It moves no line, so a long plan need not be read anew."""
    lines, by_id = split_lines(plan.text), {item.id: item for item in items}
    text = _spliced(plan, [_marked(lines, item, "x") for item in by_id.values()])
    if plan.doubts or any(item.state == State.BLOCKED for item in by_id.values()):
        return parse_plan(plan.path, text)

    def ticked(item: Item) -> Item:
        if item.id not in by_id and not item.children:
            return item
        return replace(
            item, state=State.DONE if item.id in by_id else item.state, children=(*map(ticked, item.children),)
        )

    return parse_plan.remember(plan.path, text, Plan(plan.path, text, (*map(ticked, plan.roots),)))


def block(plan: Plan, item: Item, reason: str) -> Plan:
    lines = split_lines(plan.text)
    field = [f"{_indent_below(lines, item)}- blocked: {one_line(reason)}"]
    earlier = next((each.lines for each in item.fields if each.name == "blocked"), None)
    note = Splice(earlier, field) if earlier else insert_at(item.title_end, field)
    return apply(plan, [_marked(lines, item, "!"), note])


def reopen(plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
    lines = split_lines(plan.text)
    checklist = [each for each in item.children if not each.label and item.state == State.DONE]
    closed_with_it = [each for each in (*plan.ancestors(item), *checklist) if each.state == State.DONE]
    written = [f"{_indent_below(lines, item)}- {one_line(note, len(note))}" for note in notes]
    return apply(
        plan,
        [
            *(_marked(lines, each, " ") for each in (item, *closed_with_it)),
            *(Splice(field.lines) for field in item.fields if field.name == "blocked"),
            insert_at(item.children[0].lines.start if item.children else item.lines.stop, written),
        ],
    )


def add(plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
    prefix, gap = "- ", []
    if not plan.roots:
        line, gap = len(split_lines(plan.text)), [""]
    elif first:
        line, prefix = plan.roots[0].lines.start, plan.roots[0].prefix
    else:
        line = plan.roots[-1].lines.stop
    new = [text for item in items for text in item.to_markdown(prefix).split("\n")]
    return apply(plan, [insert_at(line, gap + new)]) if items else plan


def remove(plan: Plan, roots: Iterable[Item]) -> Plan:
    """To Markdown, a line at the margin right below an item belongs to it. To its writer it is prose."""
    lines = [line.rstrip("\r\n") for line in split_lines(plan.text)]
    below = ((root, lines[root.lines.start + 1 : root.lines.stop]) for root in roots)
    return apply(plan, [Splice(root.lines, [s for s in rest if s[:1].strip(" \t>")]) for root, rest in below])


def rewrite(plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
    return apply(
        plan, [Splice(old.lines, new.to_markdown(old.prefix).split("\n") if new else ()) for old, new in changes]
    )


def cite(plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
    lines, splices = split_lines(plan.text), []
    for item in (item for item in plan.items if item.id in renamed or item.id in added):
        numbers = [n for field in item.fields if field.name == "spec" for n in field.lines]
        new = {n: _replaced(lines[n].rstrip("\r\n"), renamed.get(item.id, {})) for n in numbers}
        if more := added.get(item.id):
            new[numbers[-1]] = ", ".join([new[numbers[-1]].rstrip(), *more])
        splices += [Splice(range(n, n + 1), [line]) for n, line in new.items()]
    return apply(plan, splices)


def _replaced(line: str, new: Mapping[str, str]) -> str:
    names = "|".join(map(re.escape, new))
    return re.sub(rf"(?<![\w/.#-])({names})(?![\w/.#-])", lambda old: new[old[0]], line) if new else line


def _indent_below(lines: list[str], item: Item) -> str:
    """At a lesser indent than the item's other lines, a new one would take those for its own."""
    below = "".join(lines[item.title_end : item.lines.stop][:1]).rstrip()
    return below.removesuffix(below.lstrip(" \t>")) or indent_under(item.prefix)


def _marked(lines: list[str], item: Item, mark: str) -> Splice:
    number, column = item.lines.start, len(item.prefix) + 1
    line = lines[number].rstrip("\r\n")
    return Splice(range(number, number + 1), [line[:column] + mark + line[column + 1 :]])
