"""Follows the files that a person has renamed, so that their sections do not count as broken."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from ralphkit.project.drift.lock import Lock, SectionRecord
from ralphkit.system.git.repository import Change, CheckoutStatus, Repository

_MOST_RENAMES_OF_A_FILE = 10


def committed_renames(repository: Repository, lock: Lock, head: str) -> dict[str, str]:
    """Return the new path of each file in the lock that the history of `head` has renamed, by its old path."""
    blobs = repository.blobs(head) if head else {}
    recorded = {path: blob for record in lock.sections.values() for path, blob in record.paths.items()}
    gone = {path: blob for path, blob in recorded.items() if path not in blobs} if head else {}
    renames = {path: _path_now(repository, head, path) for path in gone}
    # A shallow clone has no commit that took the file away. There a single file with the same content is the same file.
    twins = defaultdict(list)
    for path in blobs.keys() - recorded.keys() if any(old == new for old, new in renames.items()) else ():
        twins[blobs[path]].append(path)
    renames |= {
        path: twins[gone[path]][0] for path, new in renames.items() if new == path and len(twins[gone[path]]) == 1
    }
    return {old: new for old, new in renames.items() if new and new in blobs}


def uncommitted_renames(repository: Repository, lock: Lock, status: CheckoutStatus) -> dict[str, str]:
    """Return the new path of each file in the lock that has been renamed in the checkout, by its old path."""
    recorded = {path for record in lock.sections.values() for path in record.paths}
    if all((repository.root / path).exists() for path in recorded.intersection(status.uncommitted)):
        return {}
    edits = repository.edits(repository.work_tree(status.uncommitted))
    return {edit.old_path: edit.path for edit in edits if edit.old_path != edit.path and edit.old_path in recorded}


def with_renames(lock: Lock, renames: Mapping[str, str]) -> Lock:
    """Return the lock with these files under their new paths. They keep their blob ids, so an edit still shows."""

    def renamed(record: SectionRecord) -> SectionRecord:
        files, tests = ({renames.get(it, it): each[it] for it in each} for each in (record.files, record.tests))
        return replace(record, files=files, tests=tests, touched=tuple(renames.get(it, it) for it in record.touched))

    return lock.with_records({ref: renamed(record) for ref, record in lock.sections.items()}) if renames else lock


@lru_cache(maxsize=1024)
def _path_now(repository: Repository, head: str, path: str) -> str | None:
    """Return where a file has gone: None if it was deleted, and its own path if the history does not tell."""
    for _ in range(_MOST_RENAMES_OF_A_FILE):
        commits = repository.log("-1", "--no-renames", "--diff-filter=D", head, "--", f":(literal){path}", form="%H")
        if not commits or path in repository.blobs(head):
            break
        edits = repository.edits(Change(f"{commits[0]}^", commits[0]))
        if not (new := next((edit.path for edit in edits if edit.old_path == path and edit.blob), None)):
            return None
        path = new
    return path
