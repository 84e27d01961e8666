"""Clearing up after a run that was killed, before anything is read."""

from ralphkit.system.checkout_move import record_of, settle_interrupted
from ralphkit.system.repository import Repository
from ralphkit.system.state import StateFolder
from ralphkit.system.strays import end_processes_of, git_runs_in
from ralphkit.system.workspace import Workspace
from ralphkit.text import plural

_PATIENCE_WITH_GIT = 5


def recover(repository: Repository) -> str | None:
    """Returns what to tell the user, if there was such a run."""
    state, workspace = StateFolder(repository.root), Workspace(repository)
    if not (state.holder.exists() or record_of(repository).exists()):
        return None
    with state.locked():
        ended = end_processes_of(workspace.pid_file)
        # Git is never killed: it is left to finish what it has begun.
        settle_interrupted(repository, git_runs_in((repository.root, workspace.home), _PATIENCE_WITH_GIT))
        workspace.wipe()
    strays = f", and ended {plural(ended, 'process', 'processes')} of it" if ended else ""
    return f"The last run did not end in order. Cleared its workspace{strays}."
