"""Lends `verify` and `doctor` a workspace each that no run uses, so that they can work while a run is going."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

from filelock import FileLock

from ralphkit.run.recovery import end_processes_and_containers
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.clock import awake_seconds
from ralphkit.workspace.homes import note_sizes
from ralphkit.workspace.workspace import Workspace, cache_folder

Borrower = Literal["verify", "doctor"]
SIDE_SUFFIXES: dict[Borrower, str] = {command: f"-{command}" for command in get_args(Borrower)}


@contextmanager
def side_workspace(repository: Repository, command: Borrower) -> Iterator[Workspace]:
    """Yield the command's workspace, after waiting for any other call of that command to finish with it."""
    home = cache_folder(repository.root, SIDE_SUFFIXES[command])
    with FileLock(home.with_suffix(".lock")):
        workspace, started = Workspace(repository, home=home), awake_seconds()
        end_processes_and_containers(workspace)
        try:
            yield workspace
        finally:
            workspace.release()
            note_sizes([home], awake_seconds() - started)


def remove_side_workspaces(repository: Repository) -> int:
    """Remove each of these workspaces once it is not in use, and return how many there were."""
    present = [command for command, suffix in SIDE_SUFFIXES.items() if cache_folder(repository.root, suffix).exists()]
    for command in present:
        with side_workspace(repository, command) as workspace:
            workspace.wipe()
    return len(present)
