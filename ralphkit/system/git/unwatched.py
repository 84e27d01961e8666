"""Finds the tracked files that git has been told not to look at, and that `git status` is therefore silent about.

A sparse checkout marks files in this way, and so does `git update-index --skip-worktree` or `--assume-unchanged`.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from ralphkit.system.git.command import Git, nul_joined
from ralphkit.system.git.trees import LINK_MODE


@dataclass(frozen=True)
class Unwatched:
    """Holds what git's index has for such a file."""

    mode: str
    blob: str
    # These are the names of the options of `git update-index` that have marked it.
    marks: tuple[str, ...]


def unwatched_files(git: Git, *pathspecs: str) -> dict[str, Unwatched]:
    """Return the unwatched files by path. Outside a repository there are none."""
    found = {}
    for entry in git.paths("ls-files", "-v", "--stage", "--", *pathspecs, ok=(0, 128)):
        if (tag := entry[0]) == "S" or tag.islower():
            details, _, path = entry.partition("\t")
            marks = ["skip-worktree"] * (tag in "Ss") + ["assume-unchanged"] * tag.islower()
            found[path] = Unwatched(details.split()[1], details.split()[2], tuple(marks))
    return found


def edited_among(git: Git, files: Mapping[str, Unwatched], paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that are unwatched, and whose content in the checkout is not what git has."""
    present = [path for path in paths if path in files and (git.cwd / path).is_file() and files[path].mode != LINK_MODE]
    blobs = git.text("hash-object", "--", *present).split() if present else []
    return [path for path, blob in zip(present, blobs, strict=True) if blob != files[path].blob]


@contextmanager
def watched_again(git: Git, files: Mapping[str, Unwatched]) -> Iterator[None]:
    """Take the marks off these files while the block runs, so that git can commit them."""

    def switch(prefix: str) -> None:
        for path, file in files.items():
            for mark in file.marks:
                git.run("update-index", prefix + mark, "-z", "--stdin", stdin=nul_joined([path]))

    switch("--no-")
    try:
        yield
    finally:
        switch("--")
