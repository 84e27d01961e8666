"""Implements `doctor --fix`, in which a session edits ralphkit.yaml and the user accepts the edit before it is used."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from typing import Protocol

from ralphkit.commands.doctor.brief import Try, mending_prompt
from ralphkit.commands.doctor.findings import Check, failed_among
from ralphkit.errors import InputError, NeedsPerson, RalphkitError
from ralphkit.events import Emit, Notice, PhaseStarted
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings
from ralphkit.project.settings.overrides import Overrides
from ralphkit.run.job import Job
from ralphkit.run.lifecycle import open_run
from ralphkit.run.run import Run
from ralphkit.system.files import write_atomically
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.project_files import ProjectFiles
from ralphkit.text import listing, plural
from ralphkit.workspace.setup import prepare_workspace

_MOST_SESSIONS = 3
_NEEDED_FOR_A_SESSION = ("git", "settings", "sandbox", "agent")
# An edit to any other key, or to a gate's `network`, changes what commands may reach or how work is judged.
_ORDINARY_KEYS = ("setup", "fix", "gates", "services", "commit")


@dataclass(frozen=True)
class Proposal:
    said: str
    diff: str
    # These are the changed keys that the user should look at twice.
    weighty_keys: list[str]


class Owner(Protocol):
    """Stands for the user, who sees the checks and decides on each edit."""

    def examine(self) -> list[Check]:
        """Run the checks again, show them, and return them."""

    def accepts(self, proposal: Proposal) -> bool:
        """Show an edit, and say whether to make it."""


def mend(checks: Sequence[Check], owner: Owner, overrides: Overrides, listener: Emit) -> None:
    """Have sessions edit the settings until no check fails, or raise an error that says why one still does."""
    _require_a_session_can_run(checks)
    # All sessions are part of one run, so they share its limits, which no edit can raise.
    with open_run("doctor", Repository.here(), overrides, listener, lambda _: None, commits=False) as run:
        tries: list[Try] = []
        while failed_among(checks):
            if len(tries) == _MOST_SESSIONS:
                raise RalphkitError(f"A check still fails after {plural(len(tries), 'session')}. Mend it by hand.")
            _require_a_session_can_run(checks)
            tries.append(_Round(run, Project.load(run.repository, overrides)).carry_out(owner, checks, tries))
            checks = checks if tries[-1].refusal else owner.examine()
        run.closing_words = f"Every check passes. The edit to {SETTINGS_FILE} is in your checkout, and not committed."


def _require_a_session_can_run(checks: Sequence[Check]) -> None:
    if names := [f"`{check.name}`" for check in failed_among(checks) if check.name in _NEEDED_FOR_A_SESSION]:
        raise RalphkitError(f"No session can run while {listing(names)} fails. Mend that by hand.")


class _Round:
    def __init__(self, run: Run, project: Project) -> None:
        self._run, self._project, self._job = run, project, Job(run)
        self._name = ProjectFiles(run.repository.root).spelling_of(SETTINGS_FILE)
        self._head, self._old = run.repository.head(), self._users_text()

    def carry_out(self, owner: Owner, checks: Sequence[Check], earlier: Sequence[Try]) -> Try:
        """Run a session, and write its edit into the user's checkout if it is valid and they accept it."""
        said, edited = self._session(checks, earlier)
        try:
            new, keys = self._edit_in(edited)
        except InputError as error:
            self._run.emit(Notice(f"The agent's edit was refused. {error}"))
            return Try(said, refusal=str(error))
        if not keys:
            raise RalphkitError(f"The agent has changed no setting.\n\n{said}".strip())
        if not owner.accepts(
            Proposal(said, diff := _diff(self._old, new), [it for it in keys if it not in _ORDINARY_KEYS])
        ):
            raise RalphkitError(f"{self._name} is unchanged.")
        if self._users_text() != self._old:
            raise RalphkitError(f"{self._name} has been edited meanwhile, so it is left alone. Run this again.")
        write_atomically((self._run.repository.root / self._name).resolve(), new)
        return Try(said, diff)

    def _session(self, checks: Sequence[Check], earlier: Sequence[Try]) -> tuple[str, Change]:
        """Return the agent's last message, and its change without any file but the settings."""
        job, project, repository = self._job, self._project, self._run.repository
        job.emit(PhaseStarted(f"Asking the agent for an edit, {len(earlier) + 1} of at most {_MOST_SESSIONS}"))
        start = Change(self._head, repository.tree_with(self._head, {self._name: self._old}))
        with suppress(NeedsPerson):  # It may be `setup` that the agent has to mend.
            prepare_workspace(job.commands(project), project, start)
        job.workspace.check_out(start, project.private_files)
        prompt = mending_prompt(project, self._old, checks, earlier)
        ended = job.sessions.run(project, prompt, "doctor", attempt=len(earlier) + 1)
        if ending := ended.result.unfinished:
            raise RalphkitError(f"The session {ending}, so nothing of it is kept. Run this again.")
        if others := [path for path in repository.changed_files(start.tree, ended.tree) if path != self._name]:
            job.emit(Notice(f"Only {self._name} is kept, and not: {listing(others)}."))
        return ended.message, repository.without(Change(self._head, ended.tree), others)

    def _edit_in(self, edited: Change) -> tuple[str, list[str]]:
        """Return the new text of the settings, and the keys that differ. Raise InputError if it cannot be used."""
        workspace, plan = self._job.workspace, self._project.plan.path
        workspace.restore(edited)
        if not workspace.size_of(self._name):
            raise InputError(self._name, None, "it is gone, empty or a link. It must stay a file of settings.")
        files = ProjectFiles(workspace.path, is_checkout=False)
        new, old = load_settings(workspace.path, plan, files), load_settings(self._run.repository.root, plan)
        keys = [key for key in Settings.__struct_fields__ if getattr(old, key) != getattr(new, key)]
        goes_online = any(gate.network and gate not in old.gates for gate in new.gates)
        return files.read_exact(self._name), keys + ["gates.network"] * goes_online

    def _users_text(self) -> str:
        files = ProjectFiles(self._run.repository.root)
        return files.read_exact(self._name) if files.is_file(self._name) else ""


def _diff(old: str, new: str) -> str:
    """Compare the texts without git, whose attributes could hide lines. Lines end wherever YAML may end them."""
    lines = unified_diff(old.splitlines(), new.splitlines(), SETTINGS_FILE, SETTINGS_FILE, lineterm="")
    return "\n".join([f"diff --git a/{SETTINGS_FILE} b/{SETTINGS_FILE}", *lines, ""])
