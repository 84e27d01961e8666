"""Cleans up after a run that was killed, before the next run reads anything."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ralphkit.errors import RalphkitError
from ralphkit.events import ChangeKept
from ralphkit.journal.reader import Journal
from ralphkit.journal.records import Entry
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.neighbours import CheckoutLock
from ralphkit.sandbox.container import end_containers_in
from ralphkit.system.git.checkout_move import finish_or_undo_interrupted_move, move_note_file
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.process.halt import Halt
from ralphkit.system.process.strays import end_processes_of, git_runs_in
from ralphkit.system.state.folder import StateFolder
from ralphkit.text import plural
from ralphkit.verify.protection import without_forbidden
from ralphkit.workspace.tidy import save_fit_files
from ralphkit.workspace.workspace import Workspace

_SECONDS_TO_WAIT_FOR_GIT = 5


@contextmanager
def lock_and_recover(repository: Repository, state: StateFolder) -> Iterator[str | None]:
    """Hold the checkout's lock. If the last run was killed, clean up after it and yield what to tell the user."""
    with state.locked() as was_killed:
        yield _recover(repository, state) if was_killed or move_note_file(repository).exists() else None


def _recover(repository: Repository, state: StateFolder) -> str:
    workspaces = Workspace.all_of(repository)
    ended = sum(map(end_processes_and_containers, workspaces))
    # Git is never killed: it is left to finish what it has begun.
    folders = (repository.top, *(workspace.home for workspace in workspaces))
    with CheckoutLock(repository, Halt(), lambda _: None).taken():
        finish_or_undo_interrupted_move(repository, git_runs_in(folders, _SECONDS_TO_WAIT_FOR_GIT))
    journal = Journal().catch_up(state)
    building, kept = _items_in_session(journal), list[str]()
    for workspace in workspaces:
        with suppress(RalphkitError, OSError, ValueError):  # A workspace can be in any state.
            item = building.get(workspace.job)
            if item and journal.started and (ref := _keep_the_sessions_work(workspace, item, journal.started)):
                # The event is the killed run's, so it must not make that run look longer.
                state.record(ChangeKept(item.id, ref, time=journal.runs[-1].last_time))
                kept.append(ref)
        workspace.wipe()
    strays = f", and ended {plural(ended, 'process', 'processes')} of it" if ended else ""
    work = (
        f" What was in session is redone, and what that had written is kept: git show {' '.join(kept)}" if kept else ""
    )
    cleared = "workspaces" if workspaces[1:] else "workspace"
    return f"The last run did not end in order. Cleared its {cleared}{strays}.{work}"


def end_processes_and_containers(workspace: Workspace) -> int:
    """End the processes and containers that are left in a workspace, and return the number of processes."""
    ended = end_processes_of(workspace.pid_file) + workspace.services.stop()
    end_containers_in(workspace.home)
    return ended


def _items_in_session(journal: Journal) -> dict[int, Item]:
    """Return the item that each job's agent was building on this machine when the last run ended."""
    if journal.started and journal.started.get("cluster"):
        return {}
    return {
        1 if number is None else number: Item(job.attempts[0].title, job.attempts[0].item)
        for number, job in journal.jobs.items()
        if job.attempts and job.session and job.session.mode == "build" and not job.command
    }


def _keep_the_sessions_work(workspace: Workspace, item: Item, run_started: Entry) -> str | None:
    """Store what a killed run's session had written under a ref, and return the ref.

    No attempt starts from it automatically, since the agent may have gone on writing after the runner died.
    """
    repository, plan = workspace.repository, run_started["plan"]  # This command may be about another plan.
    project = Project.load(repository, Overrides(default_plan=plan))
    save_fit_files(workspace, project.settings.limits)
    change = without_forbidden(repository, project, Change(workspace.base(), workspace.tree))
    return KeptWork(repository, run_started["branch"], plan or project.plan.path).keep(item, change)
