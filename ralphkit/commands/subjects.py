"""What a path or a reference on the command line stands for."""

import os
from pathlib import Path, PurePosixPath

from ralphkit.project.project import Project
from ralphkit.project.specs.specs import file_of
from ralphkit.system.git.repository import Repository


def as_from_root(repository: Repository, name: str) -> str:
    """A name counts from the current folder if that has such a file, and else from the root."""
    file = file_of(name)
    if file and Path(file).exists():
        return os.path.relpath(Path(file).resolve(), repository.root) + name.removeprefix(file)
    return name


def is_under(path: str, name: str) -> bool:
    return PurePosixPath(path).is_relative_to(name)


def sections_under(project: Project, name: str) -> list[str]:
    """Of a heading, a spec or a folder of specs. Removed ones count."""
    links = project.links
    return links.named_by([name]) or [
        ref for ref in (*project.specs.sections, *links.removed) if name and is_under(file_of(ref), name)
    ]
