"""Makes a change again on a newer commit."""

from functools import lru_cache
from pathlib import PurePosixPath

from ralphkit.project.signs import is_sign
from ralphkit.system.git.repository import Change, Repository


def replay(repository: Repository, change: Change, onto: str) -> Change | None:
    """Return the change on top of the commit `onto`, or None if it conflicts there.

    Agents add their lines to the same signs, so it is no conflict if both sides have only added lines to a sign.
    """
    if change.base == onto:
        return change
    replayed = _replay(repository, change, onto)
    if replayed and not repository.has_object(replayed.tree):  # `git gc` has pruned it since it was cached.
        _replay.cache_clear()
        return _replay(repository, change, onto)
    return replayed


def replay_in_part(repository: Repository, change: Change, onto: str) -> tuple[Change, list[str]]:
    """Return what of the change applies to `onto`, and the files that conflict there, which stay as `onto` has them."""
    if whole := replay(repository, change, onto):
        return whole, []
    ours, theirs = (repository.changed_files(change.base, tree) for tree in (change.tree, onto))

    def conflicts(path: str) -> bool:
        return not replay(repository, repository.without(change, [it for it in ours if it != path]), onto)

    # One side may have put a file where the other has a folder.
    files, folders = set(theirs), {str(folder) for path in theirs for folder in PurePosixPath(path).parents}
    meeting = (it for it in ours if it in folders or files.intersection([it, *map(str, PurePosixPath(it).parents)]))
    paths = list(filter(conflicts, meeting))
    rest = replay(repository, repository.without(change, paths), onto)
    return (rest, paths) if rest else (Change.at(onto), ours)


# The cache helps because a batch is stacked once to be verified, and again to land.
@lru_cache(maxsize=256)
def _replay(repository: Repository, change: Change, onto: str) -> Change | None:
    if replayed := repository.replay(change, onto):
        return replayed

    def signs_only_added_to(tree: str) -> set[str]:
        edits = (edit for edit in repository.edits(Change(change.base, tree), renames=False) if is_sign(edit.path))
        return {edit.path for edit in edits if edit.blob and lines_of(edit.old_blob) <= lines_of(edit.blob)}

    def lines_of(blob: str | None) -> set[str]:
        return set(repository.read_blob(blob).splitlines())

    signs = sorted(signs_only_added_to(change.tree) & signs_only_added_to(onto))
    return repository.replay(change, onto, keeping_both_in=signs) if signs else None
