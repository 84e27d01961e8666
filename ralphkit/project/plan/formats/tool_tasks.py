"""Defines what the Markdown task lists of other tools have in common: their order, their labels and their edits."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ralphkit.project.plan.format import PromptWords
from ralphkit.project.plan.formats import markdown
from ralphkit.project.plan.formats.markdown.in_place import edited, spelled_out
from ralphkit.project.plan.formats.markdown.outline import introduction, overview
from ralphkit.project.plan.formats.markdown.parser import Dialect, parse_markdown
from ralphkit.project.plan.formats.markdown.splices import Splice, apply, insert_at
from ralphkit.project.plan.formats.markdown.subtasks import asks_for_more
from ralphkit.project.plan.formats.markdown.task_headings import FIELDS_UNDER_A_HEADING, has_task_headings
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.requirements import names_in, numbers_in
from ralphkit.project.plan.tool_format import ToolFormat
from ralphkit.project.plan.turns import BuildTurn

TASK_AS_A_HEADING = "### {label}: Title\n\nWhat its builder has to know.\n\n- [ ] A step"
_FIELDS_TO_ADD = """

Under a task you may also write these lines, which the runner takes out of the file and keeps:
- `- spec: ` and the refs of further sections that it needs
- `- check: ` and a shell command that must pass besides the gates
- `- rewrites: ` and the existing tests whose old form cannot pass once it is built
- `- kind: ` and refactor, docs, tests or chore, only if it changes no behaviour that a test could show"""
_DEPENDENCIES = re.compile(
    r"(?i)(?:depends(?: on)?|blocked by)(?:: *(?:tasks? )?| tasks? | (?=T\d|\d+\.\d))"
    r"((?:T?\d[\d.]*[a-z]?(?![a-z])|[ ,&/\u2013-]|and|to|through)+)"
)
_PARALLEL = re.compile(r"\[P\]|\(P\)")
_SERIES = re.compile(r"((?:T|Task-|Iteration-)?(?:\d+\.)*)(\d+)")


class ToolTasks(ToolFormat):
    """Is a list of task boxes that is built from the top down. Only neighbours marked as parallel run together."""

    nests_by_label = True
    no_items_remedy = markdown.FORMAT.no_items_remedy
    dialect = Dialect(has_legends=True)
    first_label: str
    example: str
    """This shows a planner a new task. `{label}` stands for its label."""

    def names(self, path: str) -> list[str]:
        return [posixpath.splitext(posixpath.basename(path))[0]]

    def blank(self) -> str:
        return "# Tasks\n"

    def parse(self, path: str, text: str) -> Plan:
        plan = parse_markdown(Plan(path, text, self), self.dialect)
        # T9 and T009 are the same task.
        ids = {name: item.id for item in plan.items if item.label for name in (item.id, *names_in(item.id))}

        def with_needs(item: Item) -> Item:
            lists = _DEPENDENCIES.findall(item.words) if item.label else ()
            names = (name for each in lists for name in names_in(each) or numbers_in(each))
            family = {each.id for each in (*item.walk(), *plan.ancestors(item))}
            found = (ids.get(name) or ids.get(f"Task-{name}") for name in names)
            needs = tuple(dict.fromkeys(id for id in found if id and id not in family))
            return replace(item, needs=needs, children=tuple(map(with_needs, item.children)))

        return replace(plan, roots=tuple(map(with_needs, plan.roots)))

    def description(self, plan: Plan) -> str:
        return overview(plan)

    def introduction(self, plan: Plan, items: Sequence[Item]) -> str:
        return introduction(plan, [item for item in items if item.is_box])

    def has_own_work(self, parent: Item, subtasks: Sequence[Item]) -> bool:
        return asks_for_more(parent, subtasks)

    def turns(self, plan: Plan) -> Mapping[str, BuildTurn]:
        turns, number, last = {}, 0, None
        for item in plan.items:
            if plan.is_task(item):
                place = (item.headings, [each.id for each in plan.ancestors(item)]) if is_parallel(item) else None
                number, last = number + (not place or place != last), place
            turns[item.id] = BuildTurn(number)
        return turns

    def next_label(self, plan: Plan, used: Collection[str]) -> str | None:
        """Go on with the series of the last top-level task. Where tasks nest by number, that is the top level's."""
        tops = [root.label or "" for root in plan.roots if not any(plan.ancestors(root))]
        if not (found := next(filter(None, map(_SERIES.fullmatch, reversed(tops))), None)):
            if any(re.fullmatch(r"R\d+", label) for label in tops):
                return None
            found = _SERIES.fullmatch(self.first_label)
        assert found
        numbers = (int(each[2]) for each in map(_SERIES.fullmatch, used) if each and each[1] == found[1])
        return f"{found[1]}{max(numbers, default=0) + 1:0{len(found[2]) if found[1] == 'T' else 1}}"

    def prompt_words(self, plan: Plan) -> PromptWords:
        example = TASK_AS_A_HEADING if has_task_headings(plan) else self.example
        return PromptWords(
            how_to_add="add a task after the last one, in the form that the others have",
            how_to_block="indent `- blocked: your question` under it",
            build_order="top down",
            blocked_form="a `- blocked: your question` line under it",
            item_form=f"Add tasks after the last one, as in:\n\n```markdown\n{example}\n```{_FIELDS_TO_ADD}",
            appeal_note=FIELDS_UNDER_A_HEADING if has_task_headings(plan) else "",
        )

    def tick(self, plan: Plan, items: Iterable[Item]) -> Plan:
        return markdown.FORMAT.tick(plan, items)

    def untick(self, plan: Plan, item: Item) -> Plan:
        in_file = self.read(plan.path, plan.text)
        if in_file.by_id[item.id].state == State.OPEN:  # Its box may have a mark of its tool's.
            return plan
        return plan.with_text(markdown.FORMAT.reopen(in_file, in_file.by_id[item.id]).text)

    def write_new(self, plan: Plan, items: Sequence[Item], first: bool) -> Plan:
        line, prefix = markdown.place_for_new_items(plan, first)
        is_a_task = (items[0].label or "").startswith(self.dialect.task_words)
        if is_a_task and (has_task_headings(plan) or self.example == TASK_AS_A_HEADING):
            line = plan.roots[0].lines.start if first and plan.roots else line
            marks = next((root.prefix for root in plan.roots if not root.is_box), "### ")
            new = [line for item in items for line in ("", *_as_a_heading(item, marks))]
            return apply(plan, [insert_at(line, [*new[1:], ""] if first else new)])
        new = [text for item in items for text in item.to_markdown(prefix, spelled_out).split("\n")]
        return apply(plan, [insert_at(line, new if plan.roots else ["", *new])])

    def write_over(self, plan: Plan, changes: Sequence[tuple[Item, Item | None]]) -> Plan:
        splices = (edited(plan, old, new, spelled_out) if new else [Splice(old.lines)] for old, new in changes)
        return apply(plan, [splice for each in splices for splice in each])

    def cite(self, plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
        return super().cite(markdown.FORMAT.cite(plan, renamed, {}) if renamed else plan, renamed, added)


def is_parallel(item: Item) -> bool:
    return bool(_PARALLEL.search(item.title))


def _as_a_heading(item: Item, marks: str) -> list[str]:
    steps = [replace(each, label=None) for each in item.children] or [Item(item.title)]
    boxes = (line for step in steps for line in step.to_markdown().split("\n"))
    return [marks + spelled_out(item), "", *([*item.notes, ""] if item.notes else []), *boxes]
