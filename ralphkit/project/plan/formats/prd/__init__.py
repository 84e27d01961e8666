"""This package is the plan format of prd.json, in which each user story is an item."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from string import Template

from ralphkit.project.plan.format import PlanFormat, PromptWords
from ralphkit.project.plan.formats.prd.stories import (
    AFTER,
    CRITERIA,
    DONE,
    TITLES,
    Stories,
    as_text,
    rank_of,
    read_stories,
)
from ralphkit.project.plan.formats.prd.writing import as_stories, with_stories
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.system.user_files import BYTE_ORDER_MARK
from ralphkit.text import unwrapped

_ITEM_FORM = Template("""\
An item is a story. Give each new one an id that is not in use, in the series that the file has or else from
{label} on, and a `priority` that puts it in its place among the others:

```json
{
  "id": "{label}",
  "$title": "Title",
  "$criteria": ["what its builder must make true"],
  "priority": 1,
  "spec": ["the ref of each section that it needs"],
  "paths": ["src/topic/", "tests/test_topic.py"],
  "$after": ["ids of stories that must be done first"],
  "check": "a shell command that must pass besides the gates",
  "rewrites": ["existing tests or test helpers whose old form cannot pass once it is built"],
  "kind": "refactor, docs, tests or chore, only if it changes no behaviour that a test could show",
  "$done": $not_done
}
```""")


class PrdFormat(PlanFormat):
    usual_paths = ("prd.json", "plans/prd.json", "scripts/ralph/prd.json")
    no_items_remedy = (
        "since it has no stories. Run `ralphkit plan`, or list stories under `userStories`, each with `title` and "
        "`passes`."
    )

    def handles(self, path: str) -> bool:
        return path.lower().endswith(".json")

    def blank(self) -> str:
        return '{\n  "userStories": []\n}\n'

    def parse(self, path: str, text: str) -> Plan:
        return Plan(path, text, self, read_stories(path, text))

    def description(self, plan: Plan) -> str:
        data = json.loads(plan.text.removeprefix(BYTE_ORDER_MARK))
        return as_text(data.get("description") or "") if isinstance(data, dict) else ""

    def prompt_words(self, plan: Plan) -> PromptWords:
        """Return phrases that use this file's own names for its keys, since every tool names them differently."""
        found = Stories.find(plan.text) or Stories(0, 0, (), ())
        title, criteria, after, done = map(found.usual, (TITLES, CRITERIA, AFTER, DONE))
        not_done = '"open"' if done == "status" else "false"
        return PromptWords(
            how_to_add="add a story at the end, with the keys that the others have",
            how_to_block='give its story the key `"blocked": "your question"`',
            build_order="lowest `priority` up",
            blocked_form='`"blocked": "your question"`',
            item_form=_ITEM_FORM.substitute(title=title, criteria=criteria, after=after, done=done, not_done=not_done),
            after_field=after,
            appeal_note=(
                f"The item is a story in JSON. There `rewrites`, `kind`, `check` and `blocked` are keys, "
                f"`{done}` is its tick, "
                'and a smaller\nstory has `"parent"` with this one\'s id.'
            ),
        )

    def tick(self, plan: Plan, items: Iterable[Item]) -> Plan:
        return with_stories(plan, {item.place: replace(item, state=State.DONE) for item in items})

    def block(self, plan: Plan, item: Item, reason: str) -> Plan:
        return with_stories(
            plan, {item.place: replace(item.with_values("blocked", [unwrapped(reason)]), state=State.BLOCKED)}
        )

    def reopen(self, plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
        own = replace(item.with_values("blocked", ()), notes=(*item.notes, *notes))
        parents = (each for each in plan.ancestors(item) if each.state == State.DONE)
        return with_stories(plan, {each.place: replace(each, state=State.OPEN) for each in (own, *parents)})

    def add(self, plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
        ranks = [rank for item in plan.items if (rank := rank_of(item.raw)) < inf]
        new = []
        for number, item in enumerate(items):
            if ranks and (first or rank_of(item.raw) == inf):
                priority = int(min(ranks)) - len(items) + number if first else int(max(ranks)) + 1 + number
                item = replace(item, raw={**item.raw, "priority": priority})
            new += as_stories(item)
        return with_stories(plan, {}, new, first)

    def rewrite(self, plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
        """Replace or drop items. An item that takes another's place takes its priority too."""
        by_place: dict[int, Item | None] = {}
        new: list[Item] = []
        for old, item in changes:
            if item and item.id != old.id:
                story = {key: value for key, value in item.raw.items() if key != "priority" or key in old.raw}
                item = replace(item, raw=story | {key: old.raw[key] for key in old.raw.keys() & {"priority"}})
            family = as_stories(item) if item else []
            places = [each.place for each in old.walk()]
            by_place |= dict.fromkeys(places) | dict(zip(places, family, strict=False))
            new += family[len(places) :]
        return with_stories(plan, by_place, new)

    def cite(self, plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
        def updated(item: Item) -> Item:
            refs = (renamed.get(item.id, {}).get(ref, ref) for ref in item.values("spec"))
            return item.with_values("spec", [*refs, *added.get(item.id, ())])

        return with_stories(plan, {item.place: updated(item) for item in plan.items if item.id in {*renamed, *added}})


FORMAT = PrdFormat()
