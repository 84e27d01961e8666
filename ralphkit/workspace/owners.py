"""Tells whose a workspace is, and whether that project is gone.

A workspace is named for a hash of its project's path. So a path that fits the name is no guess, wherever it was found.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ralphkit.system.git.subfolder import PROJECT_MARK
from ralphkit.system.state.notes import load_note, save_note
from ralphkit.workspace.homes import key_of

_NOTE = "project.json"
_DEEPEST_SUBFOLDER = 4
# A missing folder just below one of these may be a disk that is not mounted.
_PLACES_OF_DISKS = ("/*", "/mnt/*", "/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*", "/net/*")


class _OwnerNote(msgspec.Struct):
    root: str
    # This is where the project's disk was mounted.
    disk: str
    format: int = 1


@dataclass(frozen=True)
class Owner:
    root: Path
    # This is None for a workspace of a release that did not note it.
    disk: Path | None = None

    @property
    def is_missing(self) -> bool:
        try:
            self.root.lstat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    @property
    def is_its_disk_there(self) -> bool:
        """Say whether the project's disk is mounted. Without a note, other files beside the project must show that."""
        if self.disk:
            return os.path.ismount(self.disk)
        with suppress(OSError):
            return any(self.root.parent.iterdir()) and not any(map(self.root.match, _PLACES_OF_DISKS))
        return False


def note_owner(home: Path, root: Path) -> None:
    disk = next(filter(os.path.ismount, (root, *root.parents)), Path(root.anchor))
    if not (home / _NOTE).is_dir():
        save_note(home / _NOTE, _OwnerNote(str(root), str(disk)))


def owner_of(key: str, homes: Sequence[Path]) -> Owner | None:
    """Return the project of the workspaces whose names start with `key`, or None if that cannot be told."""
    notes = filter(None, (load_note(home / _NOTE, _OwnerNote) for home in homes))
    noted = [Owner(Path(note.root), Path(note.disk)) for note in notes]
    if owner := next((each for each in noted if key_of(each.root) == key), None):
        return owner
    return next((Owner(root) for home in homes for root in _likely_roots(home) if key_of(root) == key), None)


def _likely_roots(home: Path) -> Iterator[Path]:
    """Yield the folders that a workspace with no note may be of, going by whose objects it borrows."""
    with suppress(OSError):
        lender = Path(os.fsdecode((home / "blank.git/objects/info/alternates").read_bytes().removesuffix(b"\n")))
        for copy in (home / "job").iterdir():
            # A linked work tree borrows from the main one, and often lies beside it.
            tops = (lender.parent.parent, lender.parent.parent.parent / copy.name)
            yield from tops
            for depth in range(1, _DEEPEST_SUBFOLDER + 1):
                marks = copy.glob("*/" * depth + PROJECT_MARK)
                yield from (top / mark.parent.relative_to(copy) for mark in marks for top in tops)
