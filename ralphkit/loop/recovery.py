"""Clearing up after a run that was killed, before anything is read."""

from collections import deque
from contextlib import suppress

from ralphkit.errors import RalphkitError
from ralphkit.loop.progress import keep
from ralphkit.loop.tidy import save_fit_files
from ralphkit.loop.verify import without_forbidden
from ralphkit.project.overrides import Overrides
from ralphkit.project.project import Project
from ralphkit.system.checkout_move import record_of, settle_interrupted
from ralphkit.system.repository import Change, Repository
from ralphkit.system.sandbox.container import end_containers_in
from ralphkit.system.state import StateFolder
from ralphkit.system.strays import end_processes_of, git_runs_in
from ralphkit.system.workspace import Workspace
from ralphkit.text import plural

_PATIENCE_WITH_GIT = 5
_STEPS = ("run_started", "attempt_started", "session_started", "command_started")


def recover(repository: Repository) -> str | None:
    """Returns what to tell the user, if there was such a run."""
    state, workspace = StateFolder(repository.root), Workspace(repository)
    if not (state.holder.exists() or record_of(repository).exists()):
        return None
    with state.locked():
        ended = end_processes_of(workspace.pid_file)
        end_containers_in(workspace.home)
        # Git is never killed: it is left to finish what it has begun.
        settle_interrupted(repository, git_runs_in((repository.root, workspace.home), _PATIENCE_WITH_GIT))
        kept = None
        with suppress(RalphkitError, OSError):  # The workspace can be in any state.
            kept = _keep_the_sessions_work(state, workspace)
        workspace.wipe()
    strays = f", and ended {plural(ended, 'process', 'processes')} of it" if ended else ""
    work = f" Its session is redone, and what that had written is kept: git show {kept}" if kept else ""
    return f"The last run did not end in order. Cleared its workspace{strays}.{work}"


def _keep_the_sessions_work(state: StateFolder, workspace: Workspace) -> str | None:
    """No attempt starts from it by itself, since its agent may have gone on writing with nobody in charge."""
    repository = workspace.repository
    for last in deque(state.events(*_STEPS), maxlen=1):
        project = Project.load(repository, Overrides())
        if last.get("mode") == "build" and (item := project.plan.by_id.get(last["item"])):
            save_fit_files(workspace, project.settings.limits)
            change = Change(workspace.base(), workspace.tree)
            return keep(repository, item, without_forbidden(repository, project, change))
    return None
