"""Records in the lock what is known of each section's code: which tests prove it, and what its builders assumed."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from ralphkit.project.drift.lock import Lock, SectionRecord
from ralphkit.project.drift.shares import Shares
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project

_MOST_TESTS = 50


def is_proved(record: SectionRecord, fingerprint: str | None) -> bool:
    """Say whether tests prove a section as it now reads, and none of its items has landed unproven."""
    return bool(record.proved_by) and record.proved == fingerprint and not record.unproven


def with_evidence_of_item(
    project: Project, lock: Lock, item: Item, tests: Sequence[str] | None, assumptions: Iterable[str], shares: Shares
) -> Lock:
    """Return `lock` with the tests that prove a landed item's change. They are None if it has needed no proof."""
    refs = [ref for ref in project.links.named_by(project.plan.inherited(item, "spec")) if ref in lock.sections]
    assumed = [f"{item.id}: {each}" for each in assumptions]
    share_of = shares.tests(tests or ())

    def updated(ref: str, record: SectionRecord) -> SectionRecord:
        unproven = {*record.unproven} - {item.id} | ({item.id} if tests is not None and not tests else set())
        record = replace(record, unproven=tuple(sorted(unproven)), assumed=(*record.assumed, *assumed))
        return _proved_by(record, own) if (own := share_of(ref)) else record

    return lock.with_records({ref: updated(ref, lock.sections[ref]) for ref in refs})


def with_acceptance_tests(lock: Lock, path: str, blob: str, sections: Mapping[str, Iterable[str]]) -> Lock:
    """Return the lock with a file's passing acceptance tests linked to their `sections`, which are by test id."""
    for id, refs in sections.items():
        records = {ref: _proved_by(lock.sections[ref], [id]) for ref in refs if ref in lock.sections}
        lock = lock.with_records(
            {ref: replace(it, tests={**it.tests, path: blob}, unproven=()) for ref, it in records.items()}
        )
    return lock


def with_sections_to_audit_again(lock: Lock, refs: Iterable[str]) -> Lock:
    """Return the lock with these sections due for an audit, and proved by nothing, since their tests were rewritten."""
    records = ((ref, lock.sections[ref]) for ref in refs if ref in lock.sections)
    return lock.with_records({ref: replace(record, audited="", proved="", proved_by=()) for ref, record in records})


def _proved_by(record: SectionRecord, tests: Sequence[str]) -> SectionRecord:
    earlier = record.proved_by if record.proved == record.built else ()
    return replace(record, proved=record.built, proved_by=tuple(dict.fromkeys((*earlier, *tests)))[-_MOST_TESTS:])
