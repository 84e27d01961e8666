"""Works out the new lock after planning, landing, auditing and the other steps that it records."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace as replace_fields
from functools import cache

from msgspec.structs import replace

from ralphkit.project.drift.lock import Lock, SectionRecord
from ralphkit.project.drift.section_matching import Matching, traits_of
from ralphkit.project.drift.shares import Shares
from ralphkit.project.patterns import matches
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import Section, Specs
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.subfolder import is_outside
from ralphkit.system.git.trees import Edit


def lock_after_planning(
    repository: Repository, project: Project, shown: Specs, refs: Iterable[str], blobs: Mapping[str, str]
) -> Lock:
    """Return the lock with the sections in `refs` recorded as planned, and the removed ones among them dropped.

    `shown` holds the specs as the planner saw them, and `blobs` the files that it compared them with.
    """
    project = _with_touched_marks(project, blobs)
    texts = {spec.path: spec.text for spec in shown.files}
    blob_of = cache(lambda path: repository.write_blob(path, texts[path]))

    def updated(ref: str) -> SectionRecord | None:
        if not (section := shown.sections.get(ref)):
            return None
        record = project.links.record(ref)
        if record.planned != section.fingerprint:
            record = replace(record, planned=section.fingerprint, blob=blob_of(section.file), faulted=False)
        paths = {path: blobs[path] for path in record.paths if path in blobs}
        return _with_paths(project, replace(record, under=section.under, strayed=False), paths)

    refs = list(refs)
    return lock_with_current_items(project, project.lock.with_records({ref: updated(ref) for ref in refs}), refs)


def lock_with_current_items(project: Project, lock: Lock, refs: Iterable[str]) -> Lock:
    """Return `lock` with each of these sections listing the items that now cite it in the project's plan."""
    ids = {ref: sorted(item.id for item in project.links.items_of(ref)) for ref in refs if ref in lock.sections}
    return lock.with_records({ref: replace(lock.sections[ref], items=tuple(ids[ref])) for ref in ids})


def lock_after_looking_at(project: Project, refs: Iterable[str], blobs: Mapping[str, str]) -> Lock:
    """Return the lock with these sections no longer touched, as an audit or a person saw their files in `blobs`."""
    lock = _with_touched_marks(project, blobs).lock

    def seen(record: SectionRecord) -> SectionRecord:
        paths = {path: blobs.get(path, blob) for path, blob in record.paths.items()}
        return _with_paths(project, replace(record, touched=()), paths) if record.touched else record

    return lock.with_records({ref: seen(lock.sections[ref]) for ref in refs if ref in lock.sections})


def lock_after_audit(project: Project, refs: Sequence[str], found: Sequence[Item], blobs: Mapping[str, str]) -> Lock:
    """Return the lock with the sections in `refs` recorded as audited against the files in `blobs`.

    `found` holds the audit's new items. The sections of the open ones, which will be built, stay due for another audit.
    """
    project = replace_fields(project, lock=lock_after_looking_at(project, refs, blobs))
    links, found = project.links, [item for item in found if item.state == State.OPEN]
    # An item that cites nothing could be about any of the audited sections.
    faulted = {ref for item in found for ref in links.sections_of(item) or refs} & project.lock.sections.keys()
    refs = [*refs, *faulted]

    def updated(ref: str) -> SectionRecord:
        record = links.record(ref)
        return replace(record, audited="" if ref in faulted else record.built, faulted=ref in faulted, assumed=())

    return lock_with_current_items(project, project.lock.with_records({ref: updated(ref) for ref in refs}), refs)


def lock_after_pruning(project: Project, items: Sequence[Item]) -> Lock:
    """Return the lock with the titles and links of these items kept, since they are about to leave the plan."""
    lock = lock_with_current_items(project, project.lock, project.lock.sections)
    return replace(lock, pruned=lock.pruned | {item.id: item.title for item in items})


def lock_after_landing(
    project: Project, shown: Mapping[Item, Sequence[Section]], edits: Sequence[Edit] = (), shares: Shares | None = None
) -> Lock:
    """Return the lock after the items in `shown` have landed. It has their sections as their session saw them."""
    as_built, built_by = dict[str, str](), defaultdict[str, set[str]](set)
    for item, sections in shown.items():
        for ref, fingerprint in _at_their_present_refs(project, item, sections).items():
            as_built[ref] = fingerprint
            built_by[ref].add(item.id)
    edits = [edit for edit in edits if not (project.is_steering(edit.path) or is_outside(edit.path))]
    share_of = (shares or Shares(project, (), {})).files([edit.path for edit in edits])
    project = _with_touched_marks(project, {edit.old_path: edit.old_blob for edit in edits if edit.old_blob})
    records = {}
    for ref in {*(ref for ref, it in project.lock.sections.items() if it.files or it.tests), *as_built}:
        record = project.links.record(ref)
        gained = set(share_of(ref) if ref in as_built else ())
        paths = _after_edits(record.paths, edits, gained, updates_blobs=not as_built)
        if ref in as_built:
            items = tuple(sorted({*record.items, *built_by[ref]}))
            strayed = record.strayed or as_built[ref] != record.planned
            record = replace(record, built=as_built[ref], audited="", strayed=strayed, items=items)
        records[ref] = _with_paths(project, _with_marks_renamed(record, edits), paths)
    return project.lock.with_records(records)


def _at_their_present_refs(project: Project, item: Item, shown: Sequence[Section]) -> dict[str, str]:
    """Return the fingerprints of the sections that an item's session saw, by the refs that they have now."""
    new_ref = Matching(traits_of(shown), traits_of(project.specs.cited(project.plan.inherited(item, "spec")))).sections
    new_ref = {ref: ref for ref in project.links.removed} | new_ref
    return {new_ref[section.ref]: section.fingerprint for section in shown if section.ref in new_ref}


def lock_after_specs_from_code(
    repository: Repository, project: Project, files: Mapping[str, Mapping[str, str]]
) -> Lock:
    """Return the lock after specs were written from code, so that they count as planned, built and audited.

    `files` maps each section's ref to the files that it was written from, with their blob ids.
    """
    lock = lock_after_planning(repository, project, project.specs, files, {})
    records = ((ref, lock.sections[ref]) for ref in files)
    return lock.with_records(
        {
            ref: _with_paths(project, replace(it, built=it.planned, audited=it.planned), files[ref])
            for ref, it in records
        }
    )


def lock_after_revert(project: Project, undone: Collection[Item], edits: Sequence[Edit]) -> Lock:
    """Return the lock after `edits` have undone some items. A section with no other done item is no longer built."""
    ids = {item.id for item in undone}
    project = _with_touched_marks(project, {edit.old_path: edit.old_blob for edit in edits if edit.old_blob})

    def updated(ref: str, record: SectionRecord) -> SectionRecord:
        items = project.links.items_of(ref)
        is_concerned = any(item.id in ids for item in items)
        if is_concerned and all(item.state != State.DONE for item in items if item.id not in ids):
            return SectionRecord(record.planned, under=record.under, blob=record.blob, items=record.items)
        if is_concerned:  # The lock does not say which of the tests were these items'.
            record = replace(record, proved_by=(), unproven=tuple(id for id in record.unproven if id not in ids))
        return _with_paths(project, record, _after_edits(record.paths, edits, gained=(), updates_blobs=True))

    lock, left = project.lock, {edit.path: edit.blob or "" for edit in edits if edit.path in project.lock.held}
    held = {
        path: None if blob == lock.held[path].blob else replace(lock.held[path], left=blob)
        for path, blob in left.items()
    }
    return lock.with_records({ref: updated(ref, record) for ref, record in lock.sections.items()}).with_held(held)


def _with_touched_marks(project: Project, blobs: Mapping[str, str]) -> Project:
    """Write down which files are touched, before a new blob id hides that."""
    sections = project.lock.sections
    marks = {ref: {*sections[ref].touched, *paths} for ref, paths in project.lock.touched_paths(blobs).items()}
    records = {ref: replace(sections[ref], touched=tuple(sorted(paths))) for ref, paths in marks.items()}
    return replace_fields(project, lock=project.lock.with_records(records)) if records else project


def _with_marks_renamed(record: SectionRecord, edits: Sequence[Edit]) -> SectionRecord:
    names = {edit.old_path: edit.path for edit in edits} if record.touched else {}
    return replace(record, touched=tuple(sorted(names.get(path, path) for path in record.touched))) if names else record


def _with_paths(project: Project, record: SectionRecord, paths: Mapping[str, str]) -> SectionRecord:
    """Return the record with these paths, sorted into tests and other files."""
    if paths == record.paths:
        return record
    tests = {path: blob for path, blob in paths.items() if matches(project.settings.tests, [path])}
    files = {path: paths[path] for path in paths.keys() - tests}
    return replace(record, tests=tests, files=files, touched=tuple(path for path in record.touched if path in paths))


def _after_edits(
    paths: Mapping[str, str], edits: Sequence[Edit], gained: Collection[str], updates_blobs: bool
) -> dict[str, str]:
    """Return a section's paths and blob ids after `edits`. Every section follows a rename or a deletion.

    The section gains the edited files in `gained`. With `updates_blobs` it takes the new blob ids of the files that
    it has. Some section must record a new blob or the file would look touched, but one is enough.
    """
    paths = dict(paths)
    for edit in edits:
        is_followed = updates_blobs or edit.old_path != edit.path or not edit.blob
        if edit.path in gained or (edit.old_path in paths and is_followed):
            paths.pop(edit.old_path, None)
            paths |= {edit.path: edit.blob} if edit.blob else {}
    return paths
