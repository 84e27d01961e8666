"""Defines `Policy`, which says what a command may reach, and `Sandbox`, which enforces it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.system.files import remove, tree, without_links_out
from ralphkit.system.process.runner import Launch, in_bash

_TMP = Path("/tmp")
NOBODY = 65534


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    writable: bool


@dataclass(frozen=True)
class Policy:
    """Says which files, variables and network a command may use."""

    workspace: Path
    # The folder whose `home` and `tmp` stand in for the user's home folder and /tmp.
    scratch: Path
    # All the variables that a command gets. For an unconfined command, the caller passes more of them.
    env: Mapping[str, str]
    network: bool = False
    read: tuple[Path, ...] = ()
    # Further writable folders. Each key is a path in the sandbox, and its value is the real folder.
    write: Mapping[Path, Path] = field(default_factory=dict)
    # Further read-only folders, mapped as in `write`.
    borrow: Mapping[Path, Path] = field(default_factory=dict)
    # Folders to hide even if they are inside a system folder, which is otherwise readable.
    hide: tuple[Path, ...] = ()
    # The name of a loopback to share with other commands, from `Sandbox.launch_loopback`. Otherwise it gets its own.
    loopback: str | None = None
    # Whether the command refuses to run as root. For root it then runs as nobody, who is given `workspace`.
    refuses_root: bool = False
    # With the network, a sandbox that `limits_hosts` lets a command reach only these.
    hosts: tuple[str, ...] = ()

    @property
    def top(self) -> Path:
        """Return the writable folder that holds the workspace. Mounting one below it would follow a command's links."""
        return next((folder for folder in self.workspace.parents if self.write.get(folder) == folder), self.workspace)

    @property
    def _stand_ins(self) -> dict[Path, Path]:
        return {Path.home(): self.scratch / "home", _TMP: self.scratch / "tmp"}

    def layout(self) -> list[Mount]:
        """Return what is shown where, outer paths first, after creating the writable folders that are missing."""
        writable = {**self._stand_ins, self.top: self.top, **self.write}
        for source in filterfalse(Path.exists, writable.values()):
            source.mkdir(parents=True)
        _make_mount_point(self.top, self.workspace.relative_to(self.top), is_folder=True)
        mounts = [Mount(path, path, False) for path in _outermost(self.read) if path not in writable]
        mounts += [Mount(source, target, False) for target, source in self.borrow.items()]
        mounts += [Mount(source, target, True) for target, source in writable.items()]
        return sorted(mounts, key=lambda mount: mount.target.parts)

    def mounts(self) -> list[Mount]:
        """Return the layout, after creating its mount points, whatever an earlier command left there."""
        mounts = self.layout()
        for number, mount in enumerate(mounts):
            around = [each for each in mounts[:number] if each.target in mount.target.parents]
            if around and around[-1].target in self._stand_ins:
                _make_mount_point(around[-1].source, mount.target.relative_to(around[-1].target), mount.source.is_dir())
        return mounts


class Unavailable(RalphkitError):
    """Reports that a sandbox cannot be used on this machine. The message says why, and what to do."""


class Sandbox(ABC):
    confines = True
    # Whether commands find the programs of this machine, and not those of an image.
    shares_programs = True
    # Whether it holds a command with the network to `Policy.hosts`.
    limits_hosts = False
    # Whether the stand-ins are at the paths of the home folder and /tmp. Otherwise HOME and TMPDIR name them.
    remaps_paths = True
    # A sentence for each thing that the sandbox was asked to enforce and cannot.
    gaps: Sequence[str] = ()

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def launch(self, command: str, policy: Policy) -> Launch: ...

    def objection_to(self, service: str) -> str | None:
        """Say why a service with this `run` cannot work in this sandbox, or return None."""
        return None

    def needs_loopback(self, policy: Policy) -> bool:
        """Say whether a command's servers need `launch_loopback`, since it cannot reach the machine's own loopback."""
        return self.confines and not policy.network

    def launch_loopback(self, policy: Policy) -> Launch:
        """Describe a process that makes a private loopback, prints its name, and keeps it until its input ends."""
        raise Unavailable("Only a sandbox has a private loopback.")


class Unconfined(Sandbox):
    confines = False

    def __init__(self, gaps: Sequence[str] = ()) -> None:
        self.gaps = gaps

    def describe(self) -> str:
        return "none; commands have all your rights"

    def launch(self, command: str, policy: Policy) -> Launch:
        (temporary := policy.scratch / "tmp").mkdir(parents=True, exist_ok=True)
        argv = in_bash(command)
        if policy.refuses_root and os.getuid() == 0:
            chown_recursively([policy.workspace], NOBODY)
            argv = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *argv]
        return Launch(argv, policy.workspace, {**policy.env, "TMPDIR": str(temporary)})


def chown_recursively(folders: Iterable[Path], user: int) -> None:
    """Make `user` the owner of these folders and their contents.

    This is needed when root runs ralphkit, since in a sandbox even root can write only to its own files.
    """
    for path in (path for folder in folders for path in tree(folder)):
        with suppress(FileNotFoundError):  # A service may be at work in the folder.
            if path.lstat().st_uid != user:
                os.lchown(path, user, user)


def _make_mount_point(stand_in: Path, name: Path, is_folder: bool) -> None:
    """Create the mount point `name` inside the folder that stands in for the home folder or /tmp.

    If a container engine created it, it would belong to a user other than the command's, and nobody could remove it.
    """
    place = without_links_out(stand_in, name)
    for folder in (*reversed(name.parents[:-1]), *[name] * is_folder):
        if not (stand_in / folder).is_dir():
            remove(stand_in / folder)
            (stand_in / folder).mkdir()
    if not (is_folder or place.is_file()):
        remove(place)
        place.touch()


def _outermost(paths: Sequence[Path]) -> list[Path]:
    """Return the paths that exist and are not already shown by a parent in the list.

    A parent does not show what is inside a home folder or /tmp below it, since stand-ins are mounted over those.
    """
    present = {path for path in paths if path.exists()}
    covered = (Path.home(), _TMP)

    def is_shown_by(path: Path, outer: Path) -> bool:
        return not any(path.is_relative_to(place) and place.is_relative_to(outer) for place in covered)

    return [path for path in present if not any(is_shown_by(path, each) for each in present & set(path.parents))]
