"""Giving a workspace what git does not: the files under `copy`, and what `setup` makes."""

import msgspec

from ralphkit.errors import NeedsPerson
from ralphkit.languages import ALL_LANGUAGES
from ralphkit.project.project import Project
from ralphkit.sandbox.choice import sandbox_for
from ralphkit.sandbox.policy import Sandbox
from ralphkit.system.files import write_atomically
from ralphkit.system.git.repository import Change
from ralphkit.system.state.notes import load_note, save_note
from ralphkit.text import clip, one_line
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.tidy import Tidying

_STAMP = "set-up.json"
_MANIFESTS = (*ALL_LANGUAGES.manifests, *ALL_LANGUAGES.lock_files)


class _Stamp(msgspec.Struct):
    # Before and after, since set-up may rewrite a lock file.
    inputs: list[str]
    # An agent's `git clean -x` removes these.
    made: list[str]


def prepare(commands: Commands, project: Project, start: Change) -> None:
    """Set-up runs on the base, so that a manifest which an attempt broke cannot stop the next."""
    workspace = commands.workspace
    sandbox = sandbox_for(commands.settings, workspace.repository.root)
    # What was installed with one image's programs does not run with another's.
    note, programs = (
        workspace.home / "programs",
        "" if sandbox.shares_programs else str(commands.settings.sandbox.image),
    )
    if note.exists() and note.read_text() != programs:
        workspace.wipe()
    workspace.check_out(Change.at(start.base), project.extras)
    if not note.exists():
        write_atomically(note, programs)
    was_set_up = is_set_up(commands)
    if not was_set_up and (failure := set_up(commands)):
        raise NeedsPerson(
            f"In a fresh workspace {failure.reason}:\n\n{clip(failure.detail, 3000)}\n\n{_remedy(failure, sandbox)}"
        )
    if start.tree != start.base or not was_set_up:
        workspace.restore(start)


def _remedy(failure: Failure, sandbox: Sandbox) -> str:
    if "virtualenv" in failure.detail:
        return "`setup` must leave your own Python alone. Begin it with `python3 -m venv .venv`."
    if not sandbox.shares_programs and failure.reason.endswith(" 127"):
        return "The image lacks that program. Set `sandbox.image` in ralphkit.yaml to one that has it."
    if not sandbox.shares_programs and failure.reason.endswith(" 137"):
        return "It has probably run out of memory. Raise `sandbox.memory` in ralphkit.yaml."
    hidden = " The sandbox hides files such as ~/.npmrc and your variables, but for its `read` and `env`."
    return "Check `setup` and `copy` in ralphkit.yaml." + hidden * sandbox.confines


def _inputs(commands: Commands) -> str:
    settings, root = commands.settings, commands.workspace.repository.root
    copied = [(name, (root / name).lstat().st_mtime_ns) for name in settings.files_to_copy(root)]
    return commands.workspace.fingerprint(_MANIFESTS, repr([settings.setup, copied]))


def is_set_up(commands: Commands) -> bool:
    workspace, file = commands.workspace, commands.workspace.home / _STAMP
    if not (commands.settings.setup or commands.settings.copy):
        return True
    stamp = load_note(file, _Stamp) or _Stamp([], [])
    return _inputs(commands) in stamp.inputs and all((workspace.path / name).exists() for name in stamp.made)


def set_up(commands: Commands) -> Failure | None:
    """Unless that has been done for these manifests. Of its new files, only lock files can be committed."""
    if is_set_up(commands):
        return None
    workspace, settings, before = commands.workspace, commands.settings, _inputs(commands)
    (file := workspace.home / _STAMP).unlink(missing_ok=True)
    workspace.bring(settings.files_to_copy(workspace.repository.root))
    shell = commands.shell(for_setup=True)
    with workspace.setting_aside(except_names=ALL_LANGUAGES.lock_files):
        results = (
            commands.run("setup", one_line(each, 60), each, FailureKind.INFRASTRUCTURE, shell)
            for each in settings.setup
        )
        failure = next(filter(None, results), None)
    if not failure:
        stamp = _Stamp([before, _inputs(commands)], workspace.ignored())
        save_note(file, stamp)
    return failure


class CatchingUp:
    """`setup` in the middle of a session, whose own commands have no network."""

    def __init__(self, commands: Commands, tidying: Tidying) -> None:
        self._commands, self._tidying = commands, tidying
        self._tried = ""

    def __call__(self) -> str:
        commands = self._commands
        if not commands.settings.setup or is_set_up(commands) or _inputs(commands) == self._tried:
            return ""
        with self._tidying.sparing():
            failure = set_up(commands)
        self._tried = _inputs(commands)
        outcome = f"{failure.reason}:\n{clip(failure.detail, 3000)}" if failure else "`setup` passed."
        return f"\n\n[From the runner: a manifest had changed, and before this command {outcome}]"
