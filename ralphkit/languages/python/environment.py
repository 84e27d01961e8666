"""Makes Python import the workspace's code, and keeps `pip` away from the user's own environment."""

import os
from pathlib import Path

from ralphkit.languages.language import CommandPlace

_PACKAGE_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


def isolate_python(env: dict[str, str], place: CommandPlace) -> None:
    """Edit a command's variables so that Python uses the workspace, and not the user's checkout or virtualenv."""
    env.pop("VIRTUAL_ENV", None)
    if place.is_setup:
        _hide_users_environment(env, place.workspace)
        return
    if imports := _import_path(env, place):
        env["PYTHONPATH"] = os.pathsep.join(map(str, imports))
    # Python would reuse stale bytecode for a file that was rewritten at the same size within the same second.
    env["PYTHONDONTWRITEBYTECODE"] = "1"


def _import_path(env: dict[str, str], place: CommandPlace) -> list[Path]:
    checkout, workspace = place.checkout, place.workspace
    imports = [
        workspace / entry.relative_to(checkout) if entry.is_relative_to(checkout) else entry
        for entry in _entries(env, "PYTHONPATH")
    ]
    if any((workspace / name).exists() for name in _PACKAGE_MANIFESTS) and not (workspace / ".venv/bin").exists():
        # The user's Python is about to run, and an editable install would lead it to their checkout.
        return [*(path for path in (workspace / "src", workspace) if path.is_dir()), *imports]
    return imports


def _hide_users_environment(env: dict[str, str], workspace: Path) -> None:
    """Hide the user's virtualenv from `setup`. Otherwise `pip install -e .` would point it at the workspace."""
    for name in ("CONDA_PREFIX", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "UV_PROJECT_ENVIRONMENT"):
        env.pop(name, None)
    path = (
        entry
        for entry in _entries(env, "PATH")
        if entry.is_relative_to(workspace) or not (entry.parent / "pyvenv.cfg").exists()
    )
    env |= {"PATH": os.pathsep.join(map(str, path)), "PIP_REQUIRE_VIRTUALENV": "1"}


def _entries(env: dict[str, str], name: str) -> list[Path]:
    return [Path(entry) for entry in env.get(name, "").split(os.pathsep) if entry]
