"""Giving a workspace what git does not: the files under `copy`, and what `setup` makes."""

import msgspec

from ralphkit.errors import NeedsPerson
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure, Kind
from ralphkit.project.project import Project
from ralphkit.system.repository import Change
from ralphkit.system.state import write_atomically
from ralphkit.text import clip, one_line

_LOCK_FILES = ("Cargo.lock", "Gemfile.lock", "Pipfile.lock", "bun.lock", "composer.lock", "go.sum",
    "package-lock.json", "pnpm-lock.yaml", "poetry.lock", "uv.lock", "yarn.lock")  # fmt: skip
_MANIFESTS = (*_LOCK_FILES, ".gitmodules", "Cargo.toml", "Gemfile", "Pipfile", "build.gradle*", "composer.json",
    "go.mod", "package.json", "pom.xml", "pyproject.toml", "*requirements*.txt", "requirements/*.txt",
    "setup.cfg", "setup.py")  # fmt: skip


class _Stamp(msgspec.Struct):
    # Before and after, since set-up may rewrite a lock file.
    inputs: list[str]
    # An agent's `git clean -x` removes these.
    made: list[str]


def prepare(commands: Commands, project: Project, start: Change) -> None:
    """Set-up runs on the base, so that a manifest which an attempt broke cannot stop the next."""
    commands.workspace.check_out(Change(start.base, start.base), project.extras)
    if failure := set_up(commands):
        raise NeedsPerson(
            f"In a fresh workspace {failure.reason}:\n\n{clip(failure.detail, 3000)}\n\n"
            "Check `setup` and `copy` in ralphkit.yaml. It may not install into your own Python, so for pip "
            "begin it with `python3 -m venv .venv`."
        )
    commands.workspace.restore(start)


def set_up(commands: Commands) -> Failure | None:
    """Unless that has been done for these manifests. Of its new files, only lock files can be committed."""
    workspace, settings = commands.workspace, commands.settings
    if not (settings.setup or settings.copy):
        return None
    root, file = workspace.repository.root, workspace.home / "set-up.json"
    copied = settings.files_to_copy(root)
    salt = repr([settings.setup, [(name, (root / name).lstat().st_mtime_ns) for name in copied]])
    before = workspace.fingerprint(_MANIFESTS, salt)
    stamp = msgspec.json.decode(file.read_bytes(), type=_Stamp) if file.exists() else _Stamp([], [])
    if before in stamp.inputs and all((workspace.path / name).exists() for name in stamp.made):
        return None

    file.unlink(missing_ok=True)
    workspace.bring(copied)
    env = workspace.environment(for_setup=True)
    results = (
        commands.run("setup", one_line(command, 60), command, Kind.INFRASTRUCTURE, env) for command in settings.setup
    )
    failure = next(filter(None, results), None)
    workspace.set_aside_untracked(except_names=_LOCK_FILES)
    if not failure:
        workspace.snapshot()
        stamp = _Stamp([before, workspace.fingerprint(_MANIFESTS, salt)], workspace.ignored())
        write_atomically(file, msgspec.json.encode(stamp).decode())
    return failure
