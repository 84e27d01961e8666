"""What a worker gets for an attempt, having no disk in common with the runner."""

import tarfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from ralphkit.build.attempt import Order
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.system.files import remove
from ralphkit.system.git.repository import Repository

# Without these, git would miss a shallow clone's parents, and take files that the user ignores.
_OF_GIT = ("shallow", "info/exclude")


@dataclass(frozen=True)
class Parcel:
    order: Order
    job: int
    # The same for every run in one checkout, so that a worker keeps its commits and dependencies.
    key: str
    folder: str
    object_format: str


def pack_files(repository: Repository, project: Project) -> bytes:
    """Those that an attempt reads from the checkout, and not from a commit."""
    root, settings, data = repository.root, project.settings, BytesIO()
    script = [settings.replay] if settings.agent == "replay" and settings.replay else []
    files = {name: root / name for name in (SETTINGS_FILE, *project.extras, *settings.files_to_copy(root), *script)}
    files |= {f".git/{name}": repository.git_path(name) for name in _OF_GIT}
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in (name for name in files if files[name].exists()):
            archive.add(files[name].resolve(), name)
    return data.getvalue()


def unpack_files(root: Path, data: bytes) -> None:
    for path in (*(path for path in root.iterdir() if path.name != ".git"), *(root / ".git" / n for n in _OF_GIT)):
        remove(path)
    with tarfile.open(fileobj=BytesIO(data)) as archive:
        archive.extractall(root, filter="tar")
