"""Implements `signs`, which lists and checks a project's signs, or adds to one."""

import os
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.project.flaw import Flaw
from ralphkit.project.layout import OWN_PLAN
from ralphkit.project.rules import with_rules
from ralphkit.project.settings.loading import load_settings
from ralphkit.project.sign_checks import check_signs
from ralphkit.project.signs import SIGN_NAMES, Sign, find_sign_files, load_signs, note_own_signs, signs_over
from ralphkit.system.git.repository import Repository
from ralphkit.system.project_files import ProjectFiles
from ralphkit.system.user_files import line_end_of
from ralphkit.text import unwrapped


def survey_signs(repository: Repository, path: Path | None) -> tuple[list[Sign], list[Flaw], int]:
    """Return all signs or those that apply to `path`, warnings about stale ones, and the signs' budget in tokens."""
    files = ProjectFiles(repository.root)
    settings = load_settings(repository.root, OWN_PLAN, files)
    paths = find_sign_files(repository, status := repository.status(), files)
    signs = list(with_rules(files, load_signs(files, paths), paths, repository.blobs(status.head)))
    if path:
        signs = signs_over(signs, [_from_root(repository, path).as_posix()])
    own = [sign for sign in signs if not sign.home]
    return signs, check_signs(repository, own, settings.limits.signs), settings.limits.signs


def add_sign(repository: Repository, folder: Path, text: str) -> str:
    """Append a rule to the folder's sign, which is created if need be. Return what to tell the user."""
    inside = _from_root(repository, folder)
    if not os.path.isdir(folder):  # noqa: PTH112 (`is_dir` raises on a name that is too long)
        raise RalphkitError(f"{folder} is not a folder. Name the one that the sign is about, or `.` for this one.")
    if not (rule := unwrapped(text).removeprefix("- ")):
        raise RalphkitError("The sign has no text. Say what agents should do in this folder.")
    files = ProjectFiles(repository.root)
    signs = find_sign_files(repository, repository.status(), files)
    name = next((sign for sign in signs if Path(sign).parent == inside), (inside / SIGN_NAMES[0]).as_posix())
    if name not in signs:
        _create_sign(repository, name)
    target, old = repository.root / name, files.read_exact(name)
    if rule in (unwrapped(line).removeprefix("- ") for line in old.splitlines()):
        return f"{name} says that already."
    end = line_end_of(old)
    if not target.exists():  # A sparse checkout may have left it out.
        target.write_bytes(old.encode())
    with target.open("ab") as stream:
        stream.write(f"{end if old and not old.endswith(end[-1]) else ''}- {rule}{end}".encode())
    return f"Added to {name}."


def _create_sign(repository: Repository, name: str) -> None:
    """Create an empty sign, or raise if it is in a place where no session would find it."""
    file = repository.root / name
    was_there = file.exists()
    file.touch()
    if name not in find_sign_files(repository, repository.status(), ProjectFiles(repository.root)):
        if not was_there:
            file.unlink()
        raise RalphkitError(f"{name} would not be read: git ignores its folder, or that is not the project's own code.")
    note_own_signs(repository, [name])


def _from_root(repository: Repository, path: Path) -> Path:
    if not path.resolve().is_relative_to(repository.root):
        raise RalphkitError(f"{path} is outside the project. Give a path below {repository.root}.")
    return path.resolve().relative_to(repository.root)
