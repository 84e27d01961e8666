"""Implements `drift`, which reports drift, and `drift --accept`, which accepts it without a planner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralphkit.commands.subjects import as_from_root, sections_under
from ralphkit.errors import RalphkitError
from ralphkit.project.drift.findings import Finding, FindingKind, findings, require_lock
from ralphkit.project.drift.lock import LOCK_FILE, SectionRecord
from ralphkit.project.drift.records import lock_after_looking_at, lock_after_planning
from ralphkit.project.drift.renames import uncommitted_renames, with_renames
from ralphkit.project.drift.section_diff import Span, planned_text, word_diff
from ralphkit.project.layout import SeveralPlans
from ralphkit.project.plan.formats import format_of
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.specs.specs import file_of
from ralphkit.system.files import write_atomically
from ralphkit.system.git.repository import CheckoutStatus, Repository


@dataclass(frozen=True)
class Explained:
    """Holds a finding together with the items and the lock's record of its section."""

    finding: Finding
    items: list[Item]
    record: SectionRecord
    # This is the word diff of a changed section. It is None for other findings, or if this clone lacks the old text.
    diff: list[list[Span]] | None
    # In a feature, whose sections often share a heading such as "Acceptance Criteria", this is the one above it.
    under: str = ""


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
    """Report the drift of the project's plan or, if several features are open and none is chosen, of them all."""
    try:
        projects = [_project_as_in_checkout(repository)]
    except SeveralPlans as several:
        if not all(format_of(path).is_another_tools for path in several.plans):
            raise
        projects = [_project_as_in_checkout(repository, path) for path in several.plans]
    explained = (each for project in projects for each in _explained(repository, project, bool(accepted), gaps))
    found = sorted(
        {it.finding: it for it in explained}.values(), key=lambda it: list(FindingKind).index(it.finding.kind)
    )
    kinds = {each.finding.kind for each in found}
    fails = any(kind.is_drift or (strict and kind == FindingKind.PENDING) for kind in kinds)
    return DriftReport(found, len({ref for project in projects for ref in project.specs.sections}), fails, accepted)


def _explained(
    repository: Repository, project: Project, has_accepted: bool, gaps: Sequence[Finding]
) -> list[Explained]:
    require_lock(repository, project)
    project.specs.require_any(unless=bool(project.lock.sections or has_accepted))

    def explain(finding: Finding) -> Explained:
        ref, record = finding.spec, project.links.record(finding.spec)
        old = planned_text(repository, record) if finding.kind == FindingKind.CHANGED else None
        diff = _diff_from(old, project, ref)
        items = project.links.reached_by_edit(ref, old) or project.links.items_of(ref)
        return Explained(
            finding, items, record, diff, project.specs.heading_above(ref) if project.specs.is_of_one_feature else ""
        )

    return list(map(explain, [*findings(project, repository.work_tree_blobs()), *gaps]))


def changed_words(repository: Repository, project: Project, ref: str) -> list[list[Span]] | None:
    """Return the word diff of a section since it was planned, or None if this clone lacks the old text."""
    return _diff_from(planned_text(repository, project.links.record(ref)), project, ref)


def _diff_from(old: str | None, project: Project, ref: str) -> list[list[Span]] | None:
    return None if old is None else list(word_diff(old, project.specs.sections[ref].text))


def accept_drift(repository: Repository, names: Sequence[str]) -> list[str]:
    """Record the named sections as planned, and return those of them that had a finding to accept.

    A held file may be named too. Later items then no longer have to pass its old form.
    The lock is left uncommitted, to go with the edit that it accepts.
    """
    project = _project_as_in_checkout(repository)
    named, released = set(), list[str]()
    for name in names:
        if (cited := as_from_root(repository, name)) in project.lock.held:
            released.append(cited)
            continue
        refs = sections_under(project, cited)
        if not refs:
            raise RalphkitError(f"--accept: {project.specs.explain_missing(cited)}")
        # Accepting a heading does not accept its subsections.
        named |= set(refs if cited == file_of(cited) else refs[:1])
    blobs = repository.work_tree_blobs()
    found = (each.spec for each in findings(project, blobs) if each.kind != FindingKind.PENDING)
    accepted = [ref for ref in dict.fromkeys(found) if ref in named]
    if project.moves:
        write_atomically((repository.root / project.plan.path).resolve(), project.plan.text)
    project = replace(project, lock=lock_after_looking_at(project, accepted, blobs).with_held(dict.fromkeys(released)))
    lock = lock_after_planning(repository, project, project.specs, accepted, blobs)
    write_atomically((repository.root / LOCK_FILE).resolve(), lock.updated_for(project.plan).to_json())
    return [*accepted, *released]


def _project_as_in_checkout(repository: Repository, plan: str = "") -> Project:
    project = Project.load(repository, Overrides(default_plan=plan), (status := repository.status()))
    return following_renames(repository, project, status)


def following_renames(repository: Repository, project: Project, status: CheckoutStatus) -> Project:
    """Return the project with a lock that knows of the files which were renamed since the last commit."""
    renames = uncommitted_renames(repository, project.lock, status)
    return replace(project, lock=with_renames(project.lock, renames)) if renames else project
