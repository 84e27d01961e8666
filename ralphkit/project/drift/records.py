"""What planning, landing and auditing enter in the lock."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from ralphkit.project.drift.lock import Lock, SectionRecord
from ralphkit.project.drift.section_matching import Matching, traits_of
from ralphkit.project.patterns import matches
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import Section, Specs
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.trees import Edit


def lock_after_planning(
    repository: Repository, project: Project, shown: Specs, refs: Iterable[str], blobs: Mapping[str, str]
) -> Lock:
    """These sections, as `shown`, have been compared with the files in `blobs`. Removed ones are forgotten."""
    texts = {spec.path: spec.text for spec in shown.files}
    blob_of = cache(lambda path: repository.store(path, texts[path]))

    def updated(ref: str) -> SectionRecord | None:
        if not (section := shown.sections.get(ref)):
            return None
        record = project.links.record(ref)
        if record.planned != section.fingerprint:
            record = replace(record, planned=section.fingerprint, blob=blob_of(section.file), faulted=False)
        files, tests = ({path: blobs[path] for path in each if path in blobs} for each in (record.files, record.tests))
        return replace(record, under=section.under, strayed=False, files=files, tests=tests)

    refs = list(refs)
    return lock_with_current_items(project, project.lock.with_records({ref: updated(ref) for ref in refs}), refs)


def lock_with_current_items(project: Project, lock: Lock, refs: Iterable[str]) -> Lock:
    """With the items that these sections have in the project's plan."""
    ids = {ref: sorted(item.id for item in project.links.items_of(ref)) for ref in refs if ref in lock.sections}
    return lock.with_records({ref: replace(lock.sections[ref], items=tuple(ids[ref])) for ref in ids})


def lock_after_audit(project: Project, refs: Sequence[str], found: Sequence[Item]) -> Lock:
    """`found` are the audit's new items. The sections of those that will be built stay due for one more look."""
    links, found = project.links, [item for item in found if item.state == State.OPEN]
    # An item that cites nothing could be about any of them.
    faulted = {ref for item in found for ref in links.sections_of(item) or refs} & project.lock.sections.keys()
    refs = [*refs, *faulted]

    def updated(ref: str) -> SectionRecord:
        record = links.record(ref)
        return replace(record, audited="" if ref in faulted else record.built, faulted=ref in faulted)

    return lock_with_current_items(project, project.lock.with_records({ref: updated(ref) for ref in refs}), refs)


def lock_after_pruning(project: Project, items: Sequence[Item]) -> Lock:
    lock = lock_with_current_items(project, project.lock, project.lock.sections)
    return replace(lock, pruned=lock.pruned | {item.id: item.title for item in items})


def lock_after_landing(project: Project, item: Item, shown: Sequence[Section], edits: Sequence[Edit]) -> Lock:
    """`item` has landed with `edits`. `shown` are the sections as its session saw them."""
    now_at = Matching(traits_of(shown), traits_of(project.specs.cited(project.plan.inherited(item, "spec")))).sections
    now_at = {ref: ref for ref in project.links.removed} | now_at
    own = {now_at[section.ref]: section.fingerprint for section in shown if section.ref in now_at}
    edits = [edit for edit in edits if not project.is_steering(edit.path)]
    records = {}
    for ref in {*(ref for ref, it in project.lock.sections.items() if it.files or it.tests), *own}:
        record = project.links.record(ref)
        paths = _after_edits(record.paths, edits, owns=ref in own, follows=not own)
        if ref in own:
            items, strayed = tuple(sorted({*record.items, item.id})), record.strayed or own[ref] != record.planned
            record = replace(record, built=own[ref], audited="", strayed=strayed, items=items)
        records[ref] = _with_paths(project, record, paths)
    return project.lock.with_records(records)


def lock_after_describing(repository: Repository, project: Project, files: Mapping[str, Mapping[str, str]]) -> Lock:
    """Each of these sections was written from its files, so it counts as planned, built and audited."""
    lock = lock_after_planning(repository, project, project.specs, files, {})
    records = ((ref, lock.sections[ref]) for ref in files)
    return lock.with_records(
        {
            ref: _with_paths(project, replace(it, built=it.planned, audited=it.planned), files[ref])
            for ref, it in records
        }
    )


def lock_after_revert(project: Project, item: Item, edits: Sequence[Edit]) -> Lock:
    """`edits` undo the landing of `item`."""

    def updated(ref: str, record: SectionRecord) -> SectionRecord:
        items = project.links.items_of(ref)
        if item in items and all(each.state != State.DONE for each in items if each != item):
            return replace(record, built="", audited="", faulted=False, strayed=False, files={}, tests={})
        return _with_paths(project, record, _after_edits(record.paths, edits, owns=False, follows=True))

    return project.lock.with_records({ref: updated(ref, record) for ref, record in project.lock.sections.items()})


def _with_paths(project: Project, record: SectionRecord, paths: Mapping[str, str]) -> SectionRecord:
    if paths == record.paths:
        return record
    tests = {path: blob for path, blob in paths.items() if matches(project.settings.tests, [path])}
    return replace(record, tests=tests, files={path: paths[path] for path in paths.keys() - tests})


def _after_edits(paths: Mapping[str, str], edits: Sequence[Edit], owns: bool, follows: bool) -> dict[str, str]:
    """Every section follows a rename or a deletion. A new blob has to be in only one, or it would look touched."""
    paths = dict(paths)
    for edit in edits:
        if owns or (edit.old_path in paths and (follows or edit.old_path != edit.path or not edit.blob)):
            paths.pop(edit.old_path, None)
            paths |= {edit.path: edit.blob} if edit.blob else {}
    return paths
