"""Merging a planner's draft into the plan. Done items, people's items and prose survive any draft."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial

from ralphkit.planning.intake import Labeller, Twins
from ralphkit.planning.mandate import Mandate, planners_items
from ralphkit.project.drift.lock import Lock
from ralphkit.project.markdown import Document
from ralphkit.project.plan import edits as plan_edits
from ralphkit.project.plan.formats import markdown as markdown_edits
from ralphkit.project.plan.formats.markdown import Splice, insert_at
from ralphkit.project.plan.formats.prd_parser import is_prd
from ralphkit.project.plan.plan import Item, Plan, State

_HEADING = re.compile(r"#{1,6}\s")


@dataclass(frozen=True)
class Merged:
    plan: Plan
    written: list[str]  # the ids of the items that are the planner's


@dataclass(frozen=True)
class _Block:
    """A top-level item, a heading or a paragraph."""

    text: str
    lines: range
    item: Item | None = None


def merge_draft(shown: Plan, draft: Plan, current: Plan, lock: Lock, mandate: Mandate) -> Merged:
    """`draft` was made from `shown`. The user may have made that into `current` meanwhile."""
    editable = {item.id: item for item in planners_items(current, lock) if item.id in mandate.editable}
    taken, untouchable = _take_items(shown, draft, current, lock, editable, mandate)
    written = [item.id for item in taken.values()]
    droppable = editable.keys() & mandate.droppable
    staying = (item for root in current.roots if root.id not in droppable for item in root.walk())
    needed = {id for item in staying for id in item.values("after")}
    removable = {*written, *(id for id in droppable if needed.isdisjoint(each.id for each in editable[id].walk()))}
    if is_prd(current.path):  # Priorities make its order, and it has no prose.
        by_id = {item.id: item for item in taken.values()}
        rewritten = plan_edits.rewrite(
            current, [(root, by_id.get(root.id)) for root in current.roots if root.id in removable]
        )
        return Merged(
            plan_edits.add(rewritten, [item for item in taken.values() if item.id not in current.by_id]), written
        )

    old = list(_blocks(current))
    stand_ins = {**untouchable, **taken}
    new = [
        _Block(item.to_markdown(), block.lines, item) if (item := stand_ins.get(block.lines.start)) else block
        for block in _blocks(draft)
        if not block.item or block.lines.start in stand_ins
    ]
    seen = {block.text for block in (*old, *_blocks(shown))}

    def is_welcome(block: _Block) -> bool:
        if block.item:
            return block.lines.start in taken
        # Other prose would pass for a person's from then on, and pile up.
        return mandate.takes_headings and bool(_HEADING.match(block.text)) and block.text not in seen

    splices = []
    matcher = SequenceMatcher(None, [block.text for block in old], [block.text for block in new], autojunk=False)
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if tag != "equal":
            gone = [block for block in old[old_start:old_stop] if block.item and block.item.id in removable]
            splices += [Splice(block.lines) for block in gone]
            if arriving := list(filter(is_welcome, new[new_start:new_stop])):
                splices.append(_insertion(old, old_stop, arriving))
    return Merged(markdown_edits.apply(current, splices), written)


def _take_items(
    shown: Plan, draft: Plan, current: Plan, lock: Lock, editable: Mapping[str, Item], mandate: Mandate
) -> tuple[dict[int, Item], dict[int, Item]]:
    """By place in the draft: the items to take from it, and those that it may only point at."""
    twins = Twins([*current.items, *shown.items])
    labeller = Labeller(lock.after(shown).after(current), draft.roots)
    unclaimed = dict(editable)
    kept = {twin.id for root in draft.roots if (twin := twins.of(root))}
    taken, untouchable = {}, {}
    for root in draft.roots:
        twin = twins.of(root, partial(mandate.is_repeat, draft, root))
        reworded = root.label if root.label not in kept else None
        if root.state != State.DONE and (was := unclaimed.pop(twin.id if twin else reworded or "", None)):
            labeller.alias(root, was.id)
            item = mandate.settle(labeller.admit(replace(root, label=was.id), keep={each.id for each in was.walk()}))
        elif twin:
            labeller.alias(root, twin.id)
            if twin.id in current.by_id and twin.id not in editable:
                untouchable[root.place] = twin
            continue
        elif root.state == State.DONE or not root.title:
            continue
        else:
            item = mandate.settle_new(labeller.admit(root))
        twins.add(item)
        taken[root.place] = item
    return {line: labeller.relink(item) for line, item in taken.items()}, untouchable


def _blocks(plan: Plan) -> Iterator[_Block]:
    document = Document.parse(plan.text)
    verbatim = document.verbatim_lines()
    roots = {root.lines.start: root for root in plan.roots}

    def is_heading(n: int) -> bool:
        return n not in verbatim and bool(_HEADING.match(document.lines[n]))

    def is_prose(n: int) -> bool:
        return n not in roots and (n in verbatim or bool(document.lines[n].strip()))

    start = 0
    while start < len(document.lines):
        stop = start + 1
        if start in roots:
            stop = roots[start].lines.stop
            yield _Block(roots[start].to_markdown(), range(start, stop), roots[start])
        elif is_prose(start):
            while stop < len(document.lines) and is_prose(stop) and not (is_heading(start) or is_heading(stop)):
                stop += 1
            yield _Block("\n".join(line.rstrip() for line in document.lines[start:stop]), range(start, stop))
        start = stop


def _insertion(old: list[_Block], position: int, arriving: list[_Block]) -> Splice:
    """Put blocks ahead of `old[position]`, with a blank line wherever one side is no item."""
    before = old[position - 1] if position else None
    after = old[position] if position < len(old) else None
    # At a lesser indent than the next item, a new one would take that for its own sub-task.
    prefix = after.item.prefix if after and after.item else "- "
    lines: list[str] = []
    previous = before
    for block in arriving:
        if previous and not (previous.item and block.item):
            lines.append("")
        lines += (block.item.to_markdown(prefix) if block.item else block.text).split("\n")
        previous = block
    line = before.lines.stop if before else 0
    if after and after.lines.start == line and not (arriving[-1].item and after.item):
        lines.append("")
    return insert_at(line, lines)
