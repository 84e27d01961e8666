"""Makes a change again on a newer commit."""

from functools import lru_cache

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


# The cache helps because a batch is stacked once to be verified, and again to land.
@lru_cache(maxsize=256)
def _replay(repository: Repository, change: Change, onto: str) -> Change | None:
    if replayed := repository.replay(change, onto):
        return replayed

    def signs_only_added_to(tree: str) -> set[str]:
        edits = (edit for edit in repository.edits(Change(change.base, tree), renames=False) if is_sign(edit.path))
        return {edit.path for edit in edits if edit.blob and lines_of(edit.old_blob) <= lines_of(edit.blob)}

    def lines_of(blob: str | None) -> set[str]:
        return set(repository.read_blob(blob).splitlines()) if blob else set()

    signs = sorted(signs_only_added_to(change.tree) & signs_only_added_to(onto))
    return repository.replay(change, onto, keeping_both_in=signs) if signs else None
