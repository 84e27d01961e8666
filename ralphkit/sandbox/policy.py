"""What a command may reach, as a value, and what it takes to enforce that."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.system.files import remove, tree, without_links_out
from ralphkit.system.process.runner import Launch, in_bash

_TMP = Path("/tmp")


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool


@dataclass(frozen=True)
class Policy:
    workspace: Path
    # Its folders `home` and `tmp` stand in for the user's.
    scratch: Path
    # All that a command gets. Whoever makes a policy for no sandbox passes more.
    env: Mapping[str, str]
    network: bool = False
    read: tuple[Path, ...] = ()
    # Further folders to write to, by where a command finds them.
    write: Mapping[Path, Path] = field(default_factory=dict)
    # Likewise, to read.
    borrow: Mapping[Path, Path] = field(default_factory=dict)
    # Out of sight even below a folder of the system's.
    hide: tuple[Path, ...] = ()

    def mounts(self) -> list[Mount]:
        """Outer ones first. Each has a place to be mounted at, whatever an earlier command has left there."""
        stand_ins = {Path.home(): self.scratch / "home", _TMP: self.scratch / "tmp"}
        writable = {**stand_ins, self.workspace: self.workspace, **self.write}
        for source in filterfalse(Path.exists, writable.values()):
            source.mkdir(parents=True)
        mounts = [Mount(path, path, False) for path in _outermost(self.read) if path not in writable]
        mounts += [Mount(source, target, False) for target, source in self.borrow.items()]
        mounts += [Mount(source, target, True) for target, source in writable.items()]
        mounts.sort(key=lambda mount: mount.target.parts)
        for number, mount in enumerate(mounts):
            around = [each for each in mounts[:number] if each.target in mount.target.parents]
            if around and around[-1].target in stand_ins:
                _make_room(around[-1].source, mount.target.relative_to(around[-1].target), mount.source.is_dir())
        return mounts


class Unavailable(RalphkitError):
    """The sandbox cannot be had here. The text says why, and what to do."""


class Sandbox(ABC):
    confines = True
    # Whether commands find the programs of this machine, and not those of an image.
    shares_programs = True
    # Whatever it was asked for and cannot do, a sentence each.
    gaps: Sequence[str] = ()

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def launch(self, command: str, policy: Policy) -> Launch: ...


class Unconfined(Sandbox):
    confines = False

    def __init__(self, gaps: Sequence[str] = ()) -> None:
        self.gaps = gaps

    def describe(self) -> str:
        return "none; commands have all your rights"

    def launch(self, command: str, policy: Policy) -> Launch:
        (temporary := policy.scratch / "tmp").mkdir(parents=True, exist_ok=True)
        return Launch(in_bash(command), policy.workspace, {**policy.env, "TMPDIR": str(temporary)})


def hand_over(folders: Iterable[Path], user: int) -> None:
    """For when root runs ralphkit, since in a sandbox even root can write only to what is its own."""
    for path in (path for folder in folders for path in tree(folder)):
        if path.lstat().st_uid != user:
            os.lchown(path, user, user)


def _make_room(stand_in: Path, name: Path, is_folder: bool) -> None:
    """What an engine makes for that belongs to a user who is not the command's, and nobody could remove it."""
    place = without_links_out(stand_in, name)
    for folder in (*reversed(name.parents[:-1]), *[name] * is_folder):
        if not (stand_in / folder).is_dir():
            remove(stand_in / folder)
            (stand_in / folder).mkdir()
    if not (is_folder or place.is_file()):
        remove(place)
        place.touch()


def _outermost(paths: Sequence[Path]) -> list[Path]:
    """One around the home folder or /tmp does not show what is in them, since stand-ins cover those."""
    present = {path for path in paths if path.exists()}
    covered = (Path.home(), _TMP)

    def is_shown_by(path: Path, outer: Path) -> bool:
        return not any(path.is_relative_to(place) and place.is_relative_to(outer) for place in covered)

    return [path for path in present if not any(is_shown_by(path, each) for each in present & set(path.parents))]
