"""Remembers the sections that an unfinished plan has covered, so that they are not paid for twice."""

from contextlib import suppress
from pathlib import Path

import msgspec

from ralphkit.project.project import Project
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.notes import load_note, save_note


class _Parts(msgspec.Struct):
    commit: str
    fingerprints: dict[str, str]
    format: int = 1


def load_parts(repository: Repository, project: Project, head: str) -> dict[str, str]:
    """Return the fingerprint of each section that an unfinished plan has covered, by its ref.

    A section counts only while the code and its own text are unchanged, and the plan with its items is still there.
    """
    saved = load_note(_file(repository), _Parts)
    with suppress(GitError):
        if saved and not (project.code_among(repository.changed_files(saved.commit, head)) or project.is_unplanned):
            fingerprints = saved.fingerprints.items() & project.specs.fingerprints.items()
            return {ref: value for ref, value in fingerprints if project.links.record(ref).planned == value}
    return {}


def save_parts(repository: Repository, head: str, fingerprints: dict[str, str]) -> None:
    save_note(_file(repository), _Parts(head, fingerprints))


def forget_parts(repository: Repository) -> None:
    _file(repository).unlink(missing_ok=True)


def _file(repository: Repository) -> Path:
    return StateFolder(repository.root).path / "planning.json"
