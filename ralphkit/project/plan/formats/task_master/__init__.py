"""This package is the plan format of task-master's tasks.json."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from ralphkit.errors import InputError
from ralphkit.project.plan.format import PromptWords
from ralphkit.project.plan.formats.prd.json_text import Member
from ralphkit.project.plan.formats.prd.stories import parse_json
from ralphkit.project.plan.formats.task_master.tasks import MAIN_TAG, lists_by_tag, prefix_of, read_tasks
from ralphkit.project.plan.formats.task_master.writing import new_task, rewritten, with_list_changed, with_tasks_changed
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Doubt, Plan
from ralphkit.project.plan.tool_format import ToolFormat
from ralphkit.system.project_files import ProjectFiles

_FILE, _STATE_FILE = ".taskmaster/tasks/tasks.json", ".taskmaster/state.json"
_ITEM_FORM = """\
An item is a task. Add new ones to the list of the tag `{tag}`, with the next free numbers, in this form:

```json
{"id": 7, "title": "Title", "description": "What has to hold", "details": "What its builder has to know",
 "status": "pending", "dependencies": [], "priority": "medium"}
```

A task may also have the keys `spec`, `check`, `rewrites` and `kind`, which the runner takes out of the file and keeps:
the refs of the sections that it needs, a shell command that must pass besides the gates, the existing tests whose old
form cannot pass once it is built, and refactor, docs, tests or chore if no test could show its change."""


class TaskMasterFormat(ToolFormat):
    yields_to_specs = True
    no_items_remedy = "since it has no tasks. Write some with `task-master parse-prd`."

    def handles(self, path: str) -> bool:
        return path.lower().endswith(_FILE)

    def recognises(self, path: str, text: str) -> bool:
        if path.lower().endswith(".json") and f'"{MAIN_TAG}"' in text and not self.handles(path):
            with suppress(InputError):
                data = parse_json(path, text)
                return isinstance(data, dict) and isinstance(data.get(MAIN_TAG), dict) and "tasks" in data[MAIN_TAG]
        return self.handles(path)

    def candidates(self, files: ProjectFiles) -> Iterable[str]:
        return [_FILE]

    def part_in_use(self, files: ProjectFiles) -> str:
        state = parse_json(_STATE_FILE, files.read_exact(_STATE_FILE)) if files.is_file(_STATE_FILE) else None
        return str(state.get("currentTag") or "") if isinstance(state, dict) else ""

    def blank(self) -> str:
        return json.dumps({MAIN_TAG: {"tasks": []}}, indent=2) + "\n"

    def parse(self, path: str, text: str) -> Plan:
        plan = Plan(path, text, self, read_tasks(path, text))
        needs = ((item, id) for item in plan.unfinished for id in item.needs if id not in plan.by_id)
        doubts = (Doubt(item.line, f"the dependency {id} names no single task, and is ignored.") for item, id in needs)
        return replace(plan, doubts=tuple(doubts))

    def why_left_out(self, plan: Plan, item: Item, part_in_use: str) -> str:
        [tag], wanted = item.headings, part_in_use or MAIN_TAG
        _list_of(plan, wanted)
        return item.left_out if tag == wanted else f"tag {tag}"

    def next_label(self, plan: Plan, used: Collection[str]) -> str:
        prefix = prefix_of(_tag_in_use(plan))
        numbers = (label.removeprefix(prefix) for label in used if label.startswith(prefix))
        return f"{prefix}{max(map(int, filter(str.isdigit, numbers)), default=0) + 1}"

    def prompt_words(self, plan: Plan) -> PromptWords:
        tag = _tag_in_use(plan)
        return PromptWords(
            how_to_add=f"add a task to the tag `{tag}`, with the keys that the others have",
            how_to_block='give its task the key `"blocked": "your question"`',
            build_order="highest `priority` down",
            blocked_form='`"blocked": "your question"`',
            item_form=_ITEM_FORM.replace("{tag}", tag),
            after_field="dependencies",
            appeal_note=(
                "The item is a task in JSON. There `rewrites`, `kind`, `check` and `blocked` are keys, `status` is its "
                "tick, and smaller items go into its `subtasks`. A subtask cannot be split."
            ),
        )

    def tick(self, plan: Plan, items: Iterable[Item]) -> Plan:
        return _with_status(plan, items, "done")

    def untick(self, plan: Plan, item: Item) -> Plan:
        in_file = self.read(plan.path, plan.text)
        own, parents = in_file.by_id[item.id], in_file.ancestors(item)
        closed = [
            each for each in (own, *parents) if each.state == State.DONE or (each is own and own.state != State.OPEN)
        ]
        return _with_status(plan, closed, "pending")

    def write_new(self, plan: Plan, items: Sequence[Item], first: bool) -> Plan:
        tag = _tag_in_use(plan)
        as_typed = next((type(root.raw["id"]) for root in plan.roots if root.headings == (tag,)), int)
        new = [new_task(item, as_typed((item.label or "").removeprefix(prefix_of(tag))), tag) for item in items]
        new = [task | {"priority": "high"} for task in new] if first else new
        return plan.with_text(with_list_changed(plan.text, _list_of(plan, tag), (), new, first))

    def write_over(self, plan: Plan, changes: Sequence[tuple[Item, Item | None]]) -> Plan:
        tasks = [(old, new) for old, new in changes if new]
        subtasks = (pair for old, new in tasks for pair in product(old.children, new.children))
        pairs = (*tasks, *((old, new) for old, new in subtasks if old.id == new.id and old != new))
        edits = {old.place: partial(rewritten, old=old, new=new) for old, new in pairs}
        plan = plan.with_text(with_tasks_changed(plan.text, edits))
        dropped, text = [plan.by_id[old.id].place for old, new in changes if not new], plan.text
        for listed in reversed(lists_by_tag(text).values()) if dropped else ():
            text = with_list_changed(text, listed, dropped, (), first=False)
        return plan.with_text(text)


def _list_of(plan: Plan, tag: str) -> Member:
    if tag not in (lists := lists_by_tag(plan.text)):
        raise InputError(plan.path, None, f"there is no tag `{tag}`. Choose one with `task-master tags use`.")
    return lists[tag]


def _tag_in_use(plan: Plan) -> str:
    return (plan.reading and plan.reading.part_in_use) or MAIN_TAG


def _with_status(plan: Plan, items: Iterable[Item], status: str) -> Plan:
    def changed(task: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in task.items() if key != "blocked"} | {"status": status}

    return plan.with_text(with_tasks_changed(plan.text, dict.fromkeys((item.place for item in items), changed)))


FORMAT = TaskMasterFormat()
