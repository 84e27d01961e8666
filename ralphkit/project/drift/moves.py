"""Updates the lock and the plan for sections that have moved or have a new heading."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from ralphkit.project.drift.lock import Lock
from ralphkit.project.drift.section_matching import Matching, Traits, traits_of
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.specs.specs import Specs, file_of


def follow_moves(specs: Specs, plan: Plan, lock: Lock) -> tuple[Plan, Lock, dict[str, str]]:
    """Return the plan and the lock with moved sections under their new refs, and a map from old refs to new ones."""
    if all(specs.fingerprints.get(ref) == (it.planned or it.built) for ref, it in lock.sections.items()):
        return plan, lock, {}
    records = ((ref, record) for ref, record in lock.sections.items() if specs.includes_ref(ref))
    known = {ref: Traits.of(ref, it.planned or it.built, it.under) for ref, it in records}
    matching = Matching(known, traits_of(specs.sections.values()))
    moves = {old: new for old, new in matching.sections.items() if old != new}
    if not moves:
        return plan, lock, moves
    # A later section with the same heading can take over a removed section's slug, so the removed one gets another.
    for ref in sorted((known.keys() - matching.sections.keys()) & set(moves.values())):
        moves[ref] = _unused_name(ref, {*known, *specs.sections, *moves.values()})
    parent_headings = {old: specs.sections[new].under for old, new in matching.sections.items()}
    lock = lock.with_records({ref: replace(lock.sections[ref], under=under) for ref, under in parent_headings.items()})
    lock = replace(lock, sections={moves.get(ref, ref): record for ref, record in lock.sections.items()})
    agents_items = [item.id for item in plan.items if lock.written_by_agent(item)]
    # A bare file name cites the whole file, and not only the text above its first heading.
    renamed = {old: new for old, new in moves.items() if old != file_of(old)} | matching.files
    plan = plan.format.cite(plan, _citations_renamed(specs, plan, renamed), {})
    plan = plan.format.cite(plan, {}, _citations_added(specs, plan, lock, moves.values()))
    return plan, lock.updated_for(plan, agents_items), moves


def _unused_name(ref: str, taken: Collection[str]) -> str:
    name = f"{ref}#removed" if ref == file_of(ref) else f"{ref}-removed"
    return _unused_name(name, taken) if name in taken else name


def _citations_renamed(specs: Specs, plan: Plan, renamed: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return the new value for each outdated value of a `spec` field, by item id."""

    def renames_of(item: Item) -> dict[str, str]:
        return {old: renamed[name] for old in item.values("spec") for name in specs.spellings(old) if name in renamed}

    return {item.id: new for item in plan.items if (new := renames_of(item))}


def _citations_added(specs: Specs, plan: Plan, lock: Lock, moved: Collection[str]) -> dict[str, list[str]]:
    """Return the refs to add, by item id, for sections that have moved out of the file or heading an item cites."""
    added: dict[str, list[str]] = {}
    for ref in filter(specs.sections.__contains__, moved):
        for id in lock.sections[ref].items:
            citations = plan.by_id[id].values("spec") if id in plan.by_id else []
            if citations and specs.sections[ref] not in specs.cited(citations):
                added.setdefault(id, []).append(ref)
    return added
