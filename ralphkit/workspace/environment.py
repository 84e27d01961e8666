"""The variables of a workspace's commands: they use its code, and leave the user's environment alone."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ralphkit.keys import PROVIDER_KEYS
from ralphkit.system.git.command import environment_without_git

# An agent CLI that finds these takes itself for a nested session.
_OF_AN_OUTER_SESSION = re.compile(
    r"CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|MESSAGING_.*|.*SESSION.*)|CODEX_(SANDBOX.*|THREAD_ID)"
    r"|GEMINI_CLI(_IDE_.*|_NO_RELAUNCH)?|OPENCODE(_PID)?|RALPHKIT_(ATTEMPT|ITEM|MODE)"
)
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


def without_outer_session(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _OF_AN_OUTER_SESSION.fullmatch(name)}


def workspace_environment(checkout: Path, workspace: Path) -> dict[str, str]:
    env = without_outer_session(environment_without_git())
    # In a target folder that the two share, cargo would take the checkout's build for the workspace's.
    for name in (*PROVIDER_KEYS, "VIRTUAL_ENV", "OLDPWD", "CARGO_TARGET_DIR"):
        env.pop(name, None)
    own_tools = [workspace / ".venv/bin", workspace / "node_modules/.bin"]
    env["PATH"] = _search_path([*own_tools, *_entries(env, "PATH")])
    imports = [
        workspace / entry.relative_to(checkout) if entry.is_relative_to(checkout) else entry
        for entry in _entries(env, "PYTHONPATH")
    ]
    if any((workspace / name).exists() for name in _PYTHON_MANIFESTS) and not own_tools[0].exists():
        # The user's Python is about to run, and an editable install would lead it to their checkout.
        imports = [*(path for path in (workspace / "src", workspace) if path.is_dir()), *imports]
    if imports:
        env["PYTHONPATH"] = _search_path(imports)
    # Python takes cached bytecode for a file that was rewritten at the same size within the same second.
    return {**env, "PWD": str(workspace), "CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def setup_environment(checkout: Path, workspace: Path) -> dict[str, str]:
    """Here `pip install -e .` cannot reach the user's Python, which it would point at the workspace."""
    env = workspace_environment(checkout, workspace)
    for name in ("CONDA_PREFIX", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "UV_PROJECT_ENVIRONMENT"):
        env.pop(name, None)
    path = [
        entry
        for entry in _entries(env, "PATH")
        if entry.is_relative_to(workspace) or not (entry.parent / "pyvenv.cfg").exists()
    ]
    return {**env, "PATH": _search_path(path), "PIP_REQUIRE_VIRTUALENV": "1"}


def _entries(env: dict[str, str], name: str) -> list[Path]:
    return [Path(entry) for entry in env.get(name, "").split(os.pathsep) if entry]


def _search_path(entries: list[Path]) -> str:
    return os.pathsep.join(map(str, entries))
