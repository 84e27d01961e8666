"""Packs what a worker needs for an attempt, since it shares no disk with the runner."""

import tarfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from ralphkit.build.attempt import Order
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.system.files import remove
from ralphkit.system.git.repository import Repository

# Without these files, a worker's git would look for a shallow clone's parents, and add files that the user ignores.
_GIT_FILES = ("shallow", "info/exclude")


@dataclass(frozen=True)
class Parcel:
    """Holds what a worker is sent when it claims an attempt."""

    order: Order
    job: int
    # This names the worker's cache. All runs in one checkout share it, so a worker keeps its commits and dependencies.
    key: str
    # This is the name of the checkout's folder.
    folder: str
    object_format: str


def pack_files(repository: Repository, project: Project) -> bytes:
    """Return a tar archive of the files that an attempt reads from the checkout, and not from a commit."""
    root, settings, data = repository.root, project.settings, BytesIO()
    script = [settings.replay] if settings.agent == "replay" and settings.replay else []
    files = {
        name: root / name for name in (SETTINGS_FILE, *project.private_files, *settings.files_to_copy(root), *script)
    }
    files |= {f".git/{name}": repository.git_path(name) for name in _GIT_FILES}
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in (name for name in files if files[name].exists()):
            archive.add(files[name].resolve(), name)
    return data.getvalue()


def unpack_files(root: Path, data: bytes) -> None:
    """Replace the files in a worker's copy of the checkout with those that `pack_files` packed."""
    for path in (*(path for path in root.iterdir() if path.name != ".git"), *(root / ".git" / n for n in _GIT_FILES)):
        remove(path)
    with tarfile.open(fileobj=BytesIO(data)) as archive:
        archive.extractall(root, filter="tar")
