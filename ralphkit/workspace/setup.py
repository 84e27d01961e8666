"""Gives a workspace what git does not provide: the files listed under `copy`, and whatever `setup` makes."""

from functools import partial
from os.path import lexists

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
from ralphkit.workspace.copies import copies_in, renew_copies, stamps_of_copies
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.tidy import Tidying

_MANIFESTS = (*ALL_LANGUAGES.manifests, *ALL_LANGUAGES.lock_files)


class _Stamp(msgspec.Struct):
    """Records a successful run of `setup`."""

    # The fingerprints of the inputs before and after the run, since `setup` may rewrite a lock file.
    inputs: list[str]
    # The ignored paths after the run. If one is gone, as after an agent's `git clean -x`, `setup` runs again.
    made: list[str]


def prepare_workspace(commands: Commands, project: Project, start: Change) -> None:
    """Check out `start` in the workspace, after running `setup` if that is needed.

    `setup` runs on the change's base commit, so that a manifest that one attempt broke cannot stop the next.
    """
    workspace = commands.workspace
    sandbox = sandbox_for(commands.settings, workspace.repository.root)
    # What was installed with one image's programs does not run with another's, nor with the home folder elsewhere.
    note, image = workspace.home / "programs", "" if sandbox.shares_programs else str(commands.settings.sandbox.image)
    programs = image if sandbox.remaps_paths else "a home folder at its real path"
    if note.exists() and not (note.is_file() and note.read_bytes() == programs.encode()):
        workspace.wipe()
    workspace.check_out(Change.at(start.base), project.private_files)
    if not note.exists():
        write_atomically(note, programs)
    setup = Setup(commands)
    if failure := setup.run_if_needed():
        if workspace.is_from_earlier_run:
            workspace.wipe()
            prepare_workspace(commands, project, start)
            return
        raise NeedsPerson(
            f"In a fresh workspace {failure.reason}:\n\n{clip(failure.detail, 3000)}\n\n{_remedy(failure, sandbox)}"
        )
    if start.tree != start.base or not setup.is_current:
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


class Setup:
    """Runs the `setup` commands, unless they have already run for the manifests that this object found when made."""

    def __init__(self, commands: Commands) -> None:
        self._commands, self._workspace, self._settings = commands, commands.workspace, commands.settings
        has_any = bool(self._settings.setup or self._settings.copy or copies_in(self._workspace))
        # A fingerprint of everything that the commands depend on.
        self.inputs = self._fingerprint() if has_any else ""
        self.is_current = not has_any or self._is_stamped()

    def run_if_needed(self) -> Failure | None:
        """Copy the files under `copy` and run the commands, unless they are up to date. Return the first failure.

        Of the files that the commands create, only lock files can be committed.
        """
        if self.is_current:
            return None
        commands, workspace, before = self._commands, self._workspace, self.inputs
        workspace.forget_setup()
        renew_copies(workspace, self._settings)
        run = partial(commands.run, "setup", kind=FailureKind.INFRASTRUCTURE, shell=commands.shell(for_setup=True))
        with workspace.setting_aside(except_names=ALL_LANGUAGES.lock_files):
            failure = next(filter(None, (run(one_line(each, 60), each) for each in self._settings.setup)), None)
        self.inputs = self._fingerprint()
        if not failure:
            save_note(workspace.setup_stamp, _Stamp([before, self.inputs], workspace.ignored()))
        return failure

    def _is_stamped(self) -> bool:
        stamp = load_note(self._workspace.setup_stamp, _Stamp) or _Stamp([], [])
        return self.inputs in stamp.inputs and all(lexists(self._workspace.path / name) for name in stamp.made)

    def _fingerprint(self) -> str:
        copied = stamps_of_copies(self._workspace.repository.root, self._settings)
        return self._workspace.fingerprint(_MANIFESTS, repr([self._settings.setup, copied]))


class SetupDuringSession:
    """Runs `setup` in the middle of a session when a manifest changes, since the session's commands have no network."""

    def __init__(self, commands: Commands, tidying: Tidying) -> None:
        self._commands, self._tidying = commands, tidying
        self._last_tried_inputs = ""

    def __call__(self) -> str:
        """Run `setup` if needed. Return a note about it for the agent, or an empty string if it did not run."""
        if not self._commands.settings.setup:
            return ""
        setup = Setup(self._commands)
        if setup.is_current or setup.inputs == self._last_tried_inputs:
            return ""
        with self._tidying.sparing():
            failure = setup.run_if_needed()
        self._last_tried_inputs = setup.inputs
        outcome = f"{failure.reason}:\n{clip(failure.detail, 3000)}" if failure else "`setup` passed."
        return f"\n\n[From the runner: a manifest had changed, and before this command {outcome}]"
