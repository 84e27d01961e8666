"""Knows where the workspaces of all projects are on this machine, and how large they were when a run last looked."""

import hashlib
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from pathlib import Path

from platformdirs import user_cache_path

_NAME = re.compile(r"[0-9a-f]{12}(-(job\d+|worker\d+|mirror\d+|acceptance|verify|doctor))?(\.waste)?")
_SIZE_NOTE = "size"
# Sizing workspaces may take this share of the time of the work in them, or this many seconds if that is more.
_SHARE_OF_THE_TIME, _LEAST_SECONDS = 0.01, 0.02


def workspaces_folder() -> Path:
    return user_cache_path("ralphkit").resolve()


def key_of(root: Path) -> str:
    """Return what the names of the workspaces of the project at `root` start with."""
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:12]


def homes_in(folders: Iterable[Path | None]) -> list[Path]:
    """List the folders that are named like workspaces, in these folders and in the usual one."""
    homes: list[Path] = []
    for folder in {workspaces_folder(), *(folder.resolve() for folder in folders if folder)}:
        with suppress(OSError):
            named = (each for each in folder.iterdir() if _NAME.fullmatch(each.name))
            homes += [each for each in named if each.is_dir() and not each.is_symlink()]
    return sorted(homes)


def noted_size(home: Path) -> int | None:
    """Return the bytes that a workspace had at the end of its last run, or None if no run has noted that."""
    with suppress(OSError, ValueError):
        return int((home / _SIZE_NOTE).read_bytes())
    return None


def note_sizes(used: list[Path], seconds_of_work: float) -> None:
    """Note the size of these workspaces, and then of their neighbours that have no note, while the time lasts.

    What is left of a used workspace then is not counted. A neighbour gets a whole count or none.
    """
    deadline = time.monotonic() + max(_LEAST_SECONDS, _SHARE_OF_THE_TIME * seconds_of_work)
    neighbours = (home for home in homes_in(home.parent for home in used) if home not in used and not home.suffix)
    for home in (*used, *(home for home in neighbours if noted_size(home) is None)):
        with suppress(OSError):
            if (home / "index").is_file() and (home / "job").is_dir():  # Anything else may be the user's.
                size = size_of(home, deadline)
                if time.monotonic() < deadline or (home in used and size >= (noted_size(home) or 0)):
                    (home / _SIZE_NOTE).write_text(str(size))


def size_of(folder: Path, deadline: float = inf) -> int:
    """Add up the bytes in a folder until the deadline. A file that is linked from elsewhere too counts in part."""
    size, waiting = 0, [os.fspath(folder)]
    while waiting and time.monotonic() < deadline:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    stat = entry.stat(follow_symlinks=False)
                    size += max(stat.st_size, stat.st_blocks * 512) // max(stat.st_nlink, 1)
    return size
