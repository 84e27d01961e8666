"""Where specs, plan and code have parted. It takes no model and no history."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from ralphkit.errors import InputError
from ralphkit.project.drift.lock import LOCK_FILE
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Repository


class FindingKind(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    REMOVED = "removed"
    BROKEN = "broken"
    GAP = "gap"
    TOUCHED = "touched"
    PENDING = "pending"

    @property
    def is_drift(self) -> bool:
        return self not in (FindingKind.TOUCHED, FindingKind.PENDING)


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    spec: str
    # The files that are gone or were touched.
    paths: tuple[str, ...] = ()
    # What a gap is.
    detail: str = ""


def findings(project: Project, blobs: Mapping[str, str]) -> Iterator[Finding]:
    """`blobs` are the project's files."""
    yield from _drift(project, blobs)
    links = project.links
    # Sections share files, and a landing tells only its own sections.
    known = {pair for record in project.lock.sections.values() for pair in record.paths.items()}
    for ref in project.specs.sections:
        if touched := tuple(
            path for path in links.record(ref).paths if path in blobs and (path, blobs[path]) not in known
        ):
            yield Finding(FindingKind.TOUCHED, ref, touched)
        if links.is_pending(ref):
            yield Finding(FindingKind.PENDING, ref)


def drift_at(repository: Repository, project: Project, commit: str) -> list[Finding]:
    """What has to be planned again. Without a lock there is nothing to compare with."""
    return list(_drift(project, repository.blobs(commit))) if project.has_lock else []


def _drift(project: Project, blobs: Mapping[str, str]) -> Iterator[Finding]:
    """In the order of the specs."""
    links = project.links
    for ref, fingerprint in project.specs.fingerprints.items():
        record = links.record(ref)
        if record.planned != fingerprint or record.strayed:
            yield Finding(FindingKind.CHANGED if record.planned else FindingKind.NEW, ref)
        if (record.files or record.tests) and (gone := tuple(path for path in record.paths if path not in blobs)):
            yield Finding(FindingKind.BROKEN, ref, gone)
    yield from (Finding(FindingKind.REMOVED, ref) for ref in links.removed)


def refuse_lost_lock(repository: Repository, project: Project) -> None:
    """A new baseline would hide whatever had drifted from the old one."""
    if project.has_lock or not repository.head():
        return
    if commits := repository.log("-1", "--diff-filter=AM", "HEAD", "--", LOCK_FILE, form="%h"):
        remedy = f"Bring it back with `git restore --source {commits[0]} {LOCK_FILE}`. {_start_over(project)}"
        raise InputError(LOCK_FILE, None, f"this file is missing, and with it what was planned. {remedy}")
    if project.plan.counts.done and repository.git_path("shallow").exists():
        problem = "this file is missing, and a shallow clone cannot tell whether it was deleted."
        raise InputError(LOCK_FILE, None, f"{problem} Run `git fetch --unshallow`. {_start_over(project)}")


def require_lock(repository: Repository, project: Project) -> None:
    refuse_lost_lock(repository, project)
    if not (project.has_lock or project.is_unplanned):
        problem = "this file is missing, so there is nothing to compare the specs with. The first `ralphkit build`"
        raise InputError(LOCK_FILE, None, f"{problem} writes it. {_start_over(project)}")


def _start_over(project: Project) -> str:
    accept = f"`ralphkit drift --accept {project.specs.folder}/` to take them as they are"
    return f"Or run `ralphkit plan` to compare all specs with the code, or {accept}."
