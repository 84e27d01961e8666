"""Implements `pause`, `resume` and `stop` for the run in a checkout. Each function returns what to tell the user."""

from ralphkit.system.git.repository import Repository
from ralphkit.system.state.control import Control, Request
from ralphkit.system.state.folder import StateFolder

_STOPPING = "The run has been told to stop, and will."


def pause_run(repository: Repository) -> str:
    (control := _control(repository)).ask(Request.PAUSE)
    return _STOPPING if control.is_stopping() else "The run will pause after its current attempts."


def resume_run(repository: Repository) -> str:
    was_paused = (control := _control(repository)).resume()
    if control.is_stopping():
        return _STOPPING
    return "The run goes on." if was_paused else "The run was not paused."


def stop_run(repository: Repository, now: bool) -> str:
    _control(repository).ask(Request.STOP_NOW if now else Request.STOP)
    return "The run is stopping now." if now else "The run will stop after its current attempts."


def _control(repository: Repository) -> Control:
    return Control(StateFolder(repository.root))
