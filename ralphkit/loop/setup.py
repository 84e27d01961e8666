"""Giving a workspace what git does not: the files under `copy`, and what `setup` makes."""

import msgspec

from ralphkit.errors import NeedsPerson
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure, Kind
from ralphkit.loop.tidy import Tidying
from ralphkit.project.project import Project
from ralphkit.system.files import write_atomically
from ralphkit.system.repository import Change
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
            "begin it with `python3 -m venv .venv`. A sandbox hides your home folder and your variables: list a file "
            "such as ~/.npmrc under `sandbox.read`, and a variable under `sandbox.env`."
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
    shell = commands.shell(for_setup=True)
    with workspace.setting_aside(except_names=_LOCK_FILES):
        results = (
            commands.run("setup", one_line(each, 60), each, Kind.INFRASTRUCTURE, shell) for each in settings.setup
        )
        failure = next(filter(None, results), None)
    if not failure:
        stamp = _Stamp([before, workspace.fingerprint(_MANIFESTS, salt)], workspace.ignored())
        write_atomically(file, msgspec.json.encode(stamp).decode())
    return failure


class CatchingUp:
    """`setup` in the middle of a session, whose own commands have no network."""

    def __init__(self, commands: Commands, tidying: Tidying) -> None:
        self._commands, self._tidying = commands, tidying
        self._manifests = self._fingerprint()

    def __call__(self) -> str:
        if self._fingerprint() == self._manifests:
            return ""
        with self._tidying.sparing():
            failure = set_up(self._commands)
        self._manifests = self._fingerprint()
        outcome = f"{failure.reason}:\n{clip(failure.detail, 3000)}" if failure else "`setup` passed."
        return f"\n\n[From the runner: a manifest had changed, and before this command {outcome}]"

    def _fingerprint(self) -> str:
        return self._commands.workspace.fingerprint(_MANIFESTS, "") if self._commands.settings.setup else ""
