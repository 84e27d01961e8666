"""Following sections that have moved, or have a new heading, in the lock and the plan."""

import re
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from ralphkit.project import plan_edits
from ralphkit.project.lock import Lock
from ralphkit.project.markdown import split_lines
from ralphkit.project.plan import Plan, field_values
from ralphkit.project.plan_edits import Splice
from ralphkit.project.section_matching import Matching, Traits, traits_of
from ralphkit.project.specs import Specs, file_of


def follow_moves(specs: Specs, plan: Plan, lock: Lock) -> tuple[Plan, Lock, dict[str, str]]:
    """Also returns each new reference by its old one."""
    known = {ref: Traits.of(ref, it.planned or it.built, it.under) for ref, it in lock.sections.items()}
    matching = Matching(known, traits_of(specs.sections.values()))
    moves = {old: new for old, new in matching.sections.items() if old != new}
    if not moves:
        return plan, lock, moves
    # A removed section's slug can pass to a later one with the same heading.
    for ref in sorted((known.keys() - matching.sections.keys()) & set(moves.values())):
        moves[ref] = _unused_name(ref, {*known, *specs.sections, *moves.values()})
    unders = {old: specs.sections[new].under for old, new in matching.sections.items()}
    lock = lock.with_records({ref: replace(lock.sections[ref], under=under) for ref, under in unders.items()})
    lock = replace(lock, sections={moves.get(ref, ref): record for ref, record in lock.sections.items()})
    agents_items = [item.id for item in plan.items if lock.written_by_agent(item)]
    # A bare file name cites the whole file, and not only the text above its first heading.
    renamed = {old: new for old, new in moves.items() if old != file_of(old)} | matching.files
    plan = plan_edits.apply(plan, _citations_renamed(specs, plan, renamed))
    plan = plan_edits.apply(plan, _citations_added(specs, plan, lock, moves.values()))
    return plan, lock.after(plan, agents_items), moves


def _unused_name(ref: str, taken: Collection[str]) -> str:
    name = f"{ref}#removed" if ref == file_of(ref) else f"{ref}-removed"
    return _unused_name(name, taken) if name in taken else name


def _citations_renamed(specs: Specs, plan: Plan, renamed: Mapping[str, str]) -> Iterator[Splice]:
    lines = split_lines(plan.text)
    for field in (field for item in plan.items for field in item.fields if field.name == "spec"):
        new = {old: renamed[name] for old in field_values(field) for name in specs.spellings(old) if name in renamed}
        if new:
            yield Splice(field.lines, [_replaced(lines[n].rstrip("\r\n"), new) for n in field.lines])


def _replaced(line: str, new: Mapping[str, str]) -> str:
    return re.sub(rf"(?<![\w/.#-])({'|'.join(map(re.escape, new))})(?![\w/.#-])", lambda old: new[old[0]], line)


def _citations_added(specs: Specs, plan: Plan, lock: Lock, moved: Collection[str]) -> Iterator[Splice]:
    """For sections that have left the file or the heading by which an item cited them."""
    lines = split_lines(plan.text)
    linked: dict[str, list[str]] = {}
    for ref in filter(specs.sections.__contains__, moved):
        for id in lock.sections[ref].items:
            linked.setdefault(id, []).append(ref)
    for item in plan.items:
        fields = [field for field in item.fields if field.name == "spec"]
        if fields and item.id in linked:
            cited = {section.ref for section in specs.cited(item.values("spec"))}
            if lost := [ref for ref in linked[item.id] if ref not in cited]:
                last = fields[-1].lines[-1]
                yield Splice(range(last, last + 1), [", ".join([lines[last].rstrip(), *lost])])
