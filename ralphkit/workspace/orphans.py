"""Removes the workspaces of projects whose folders no longer exist."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ralphkit.system.files import remove, remove_many
from ralphkit.system.process.strays import works_in
from ralphkit.workspace.homes import homes_in, key_of, size_of
from ralphkit.workspace.owners import owner_of
from ralphkit.workspace.presence import is_anyone_present
from ralphkit.workspace.services.running import RunningServices


@dataclass
class Cleared:
    workspaces: int = 0
    bytes: int = 0
    # These are the folders of the projects that are gone.
    projects: list[str] = field(default_factory=list)
    # Each of these folders may be left over too, and has the reason why it stays.
    left: dict[str, str] = field(default_factory=dict)


def clear_orphans(folders: Iterable[Path | None]) -> Cleared:
    """Remove the workspaces of projects that are gone, from these folders and from the usual one."""
    cleared, by_key = Cleared(), defaultdict[str, list[Path]](list)
    for home in homes_in(folders):
        by_key[home.name[: len(key_of(home))]].append(home)
    for key, homes in by_key.items():
        if not (owner := owner_of(key, homes)):
            cleared.left |= dict.fromkeys(map(str, homes), "nothing tells whose it is")
        elif not owner.is_missing:
            continue
        elif not owner.is_its_disk_there:
            cleared.left |= dict.fromkeys(map(str, homes), f"{owner.root} may be on a disk that is not mounted")
        elif (size := _remove_unless_in_use(homes)) is None:
            cleared.left |= dict.fromkeys(map(str, homes), "it is in use")
        else:
            cleared.workspaces, cleared.bytes = cleared.workspaces + len(homes), cleared.bytes + size
            cleared.projects.append(str(owner.root))
    return cleared


def _remove_unless_in_use(homes: Sequence[Path]) -> int | None:
    """Remove one project's workspaces and return their size, or else None. A run may outlive its project's folder."""
    locks = [lock for lock in {home.with_suffix(".lock") for home in homes} if lock.is_file()]
    with ExitStack() as held:
        try:
            for lock in locks:
                held.enter_context(FileLock(lock).acquire(blocking=False))
        except Timeout:
            return None
        if any(map(is_anyone_present, homes)) or works_in(homes):
            return None
        size = sum(map(size_of, homes))
        for home in homes:
            RunningServices(home / "services").stop()
            # The bulk goes first, so that after a kill the rest still tells whose it is.
            for bulk in (each for each in (home / "job", home / "scratch") if not each.is_symlink()):
                remove_many(bulk)
        for path in (*homes, *locks):
            remove(path)
    return size
