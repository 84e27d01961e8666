"""Implements `drift`, which reports drift, and `drift --accept`, which accepts it without a planner."""

from collections.abc import Sequence
from dataclasses import dataclass

from ralphkit.commands.subjects import as_from_root, sections_under
from ralphkit.errors import RalphkitError
from ralphkit.project.drift.findings import Finding, FindingKind, findings, require_lock
from ralphkit.project.drift.lock import LOCK_FILE, SectionRecord
from ralphkit.project.drift.records import lock_after_planning
from ralphkit.project.drift.section_diff import Span, planned_text, word_diff
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import file_of
from ralphkit.system.files import write_atomically
from ralphkit.system.git.repository import Repository


@dataclass(frozen=True)
class Explained:
    """Holds a finding together with the items and the lock's record of its section."""

    finding: Finding
    items: list[Item]
    record: SectionRecord
    # This is the word diff of a changed section. It is None for other findings, or if this clone lacks the old text.
    diff: list[list[Span]] | None


@dataclass(frozen=True)
class DriftReport:
    findings: list[Explained]
    sections: int
    fails: bool
    # These are the sections that `--accept` has just accepted, or None without that flag.
    accepted: list[str] | None


def report_drift(
    repository: Repository, strict: bool, accepted: list[str] | None = None, gaps: Sequence[Finding] = ()
) -> DriftReport:
    project = Project.load(repository)
    require_lock(repository, project)
    project.specs.require_any(unless=bool(project.lock.sections))
    found = sorted(
        [*findings(project, repository.work_tree_blobs()), *gaps], key=lambda f: list(FindingKind).index(f.kind)
    )

    def explain(finding: Finding) -> Explained:
        ref, record = finding.spec, project.links.record(finding.spec)
        old = planned_text(repository, record) if finding.kind == FindingKind.CHANGED else None
        diff = None if old is None else list(word_diff(old, project.specs.sections[ref].text))
        return Explained(finding, project.links.items_of(ref), record, diff)

    fails = any(each.kind.is_drift or (strict and each.kind == FindingKind.PENDING) for each in found)
    return DriftReport(list(map(explain, found)), len(project.specs.sections), fails, accepted)


def accept_drift(repository: Repository, names: Sequence[str]) -> list[str]:
    """Record the named sections as planned, and return those of them that had a finding to accept.

    The lock is left uncommitted, to go with the edit that it accepts.
    """
    project = Project.load(repository)
    named = set()
    for name in names:
        cited = as_from_root(repository, name)
        refs = sections_under(project, cited)
        if not refs:
            raise RalphkitError(f"--accept: {project.specs.explain_missing(cited)}")
        # Accepting a heading does not accept its subsections.
        named |= set(refs if cited == file_of(cited) else refs[:1])
    blobs = repository.work_tree_blobs()
    found = (each.spec for each in findings(project, blobs) if each.kind != FindingKind.PENDING)
    accepted = [ref for ref in dict.fromkeys(found) if ref in named]
    if project.moves:
        write_atomically(repository.root / project.plan.path, project.plan.text)
    lock = lock_after_planning(repository, project, project.specs, accepted, blobs)
    write_atomically(repository.root / LOCK_FILE, lock.updated_for(project.plan).to_json())
    return accepted
