"""Finds the project's folder in its work tree, and translates between git's paths and the project's.

Git names a file from the top of the work tree. The rest of ralphkit names it from the project's folder, so the path of
a file outside that folder starts with `../`.
"""

import os
import posixpath
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

# The folder that has this file is a project.
PROJECT_MARK = "ralphkit.yaml"


def is_outside(path: str) -> bool:
    """Say whether a path of the project's names something outside its folder."""
    return path.startswith("../")


def project_around(folder: Path, top: Path) -> Path:
    """Return the nearest folder at or above this one that has the mark, or else the top of the work tree."""
    below_top = takewhile(lambda each: top in each.parents, (folder, *folder.parents))
    return next(filter(has_mark, below_top), top)


def has_mark(folder: Path) -> bool:
    """Say whether a folder is a project. The wrong ending counts, so that the user is told to rename the file."""
    return any(entry.name.lower() in (PROJECT_MARK, "ralphkit.yml") and entry.is_file() for entry in folder.iterdir())


@dataclass(frozen=True)
class Subfolder:
    """Says where a project lies in its work tree."""

    # This is the folder's path from the top, such as `apps/web`. It is empty for a project at the top.
    path: str = ""

    @classmethod
    def of(cls, root: Path, top: Path) -> "Subfolder":
        return cls("/".join(root.relative_to(top).parts))

    @property
    def way_up(self) -> str:
        """Return the path that leads from the project's folder to the top, such as `../../`."""
        return "../" * len(Path(self.path).parts)

    @property
    def pathspecs(self) -> list[str]:
        """Return what limits a git command that runs in the project's folder to that folder."""
        return ["."] if self.path else []

    @property
    def suffix(self) -> str:
        """Return an ending, such as `-apps+web`, that makes the name of a ref or a file the project's own."""
        escaped = re.sub(rb"[^\w/-]", lambda found: b"%%%02X" % found[0][0], os.fsencode(self.path))
        return f"-{escaped.decode().replace('/', '+')}" if self.path else ""

    def from_top(self, path: str) -> str:
        """Return the project's path for one of git's. A folder keeps its trailing slash."""
        if not self.path:
            return path
        if path.startswith(f"{self.path}/"):
            return path[len(self.path) + 1 :] or "./"
        # A file in the place of the project's folder, or of one above it, is outside too.
        folder, name = posixpath.split(path.rstrip("/"))
        return f"{posixpath.relpath(f'/{folder}', f'/{self.path}')}/{name}" + "/" * path.endswith("/")

    def to_top(self, path: str) -> str:
        """Return git's path for one of the project's. A folder keeps its trailing slash."""
        return posixpath.normpath(posixpath.join(self.path, path)) + "/" * path.endswith("/") if self.path else path
