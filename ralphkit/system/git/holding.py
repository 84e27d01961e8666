"""Keeps `git gc` from pruning the objects that a workspace is using, which no commit of the user's may have."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import cycle
from uuid import uuid4

from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Repository

_PREFIX = "refs/ralphkit-in-use/"
_MOST_TREES = 8


class Holder:
    """Points refs at a workspace's base commit and at its last few trees."""

    def __init__(self, repository: Repository, name: str) -> None:
        # The refs are new for each run, so that no lock which a killed git has left can be in their way.
        self._repository, self._prefix = repository, f"{_PREFIX}{name}/{uuid4().hex[:8]}-"
        self._slots, self._held = cycle(map(str, range(_MOST_TREES))), dict[str, str]()

    def hold(self, tree: str, base: str | None = None) -> None:
        new = {"base": base} if base and base != self._held.get("base") else {}
        if tree != base and tree not in self._held.values():
            new[next(self._slots)] = tree
        if new:
            updates = "".join(f"update {self._prefix}{slot} {id}\n" for slot, id in new.items())
            self._repository.git.run("update-ref", "--stdin", stdin=updates.encode())
            self._held |= new


def release_objects(repository: Repository, name: str, but: Iterable[str] = ()) -> None:
    """Delete the refs of the holders whose name is `name`, alone or with any suffix that is not in `but`."""
    spared = tuple(f"{_PREFIX}{name}{suffix}/" for suffix in but)
    with suppress(GitError):  # What git has locked can stay.
        repository.delete_refs([ref for ref in repository.refs(f"{_PREFIX}{name}*/*") if not ref.startswith(spared)])
