"""Resolves a path or a section's ref that was given on the command line."""

import os
from pathlib import Path, PurePosixPath

from ralphkit.project.project import Project
from ralphkit.project.specs.specs import file_of
from ralphkit.system.git.repository import Repository


def as_from_root(repository: Repository, name: str) -> str:
    """Return a path or a ref relative to the root. It is read from the current folder if that has such a file."""
    file = file_of(name)
    if file and Path(file).exists():
        return os.path.relpath(Path(file).resolve(), repository.root) + name.removeprefix(file)
    return name


def is_under(path: str, name: str) -> bool:
    return PurePosixPath(path).is_relative_to(name)


def sections_under(project: Project, name: str) -> list[str]:
    """Return the refs of the sections under a heading, in a spec or in a folder of specs, including removed ones."""
    links = project.links
    return links.named_by([name]) or [
        ref for ref in (*project.specs.sections, *links.removed) if name and is_under(file_of(ref), name)
    ]
