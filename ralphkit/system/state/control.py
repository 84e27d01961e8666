"""Lets another terminal pause or stop a run, through files in `.ralphkit/` that the run polls for."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.system.files import write_atomically
from ralphkit.system.process.halt import every
from ralphkit.system.state.folder import StateFolder

_POLL_SECONDS = 0.1


class Request(StrEnum):
    """Lists what a run can be asked to do. Where several are pending, the one listed first wins."""

    STOP_NOW = "stop-now"
    STOP = "stop"
    PAUSE = "pause"


class Control:
    def __init__(self, state: StateFolder) -> None:
        self._state = state

    def ask(self, request: Request) -> None:
        self._require_a_run()
        write_atomically(self._file(request), "")

    def resume(self) -> bool:
        """Withdraw the request to pause, and say whether there was one."""
        self._require_a_run()
        was_paused = self._file(Request.PAUSE).exists()
        self._file(Request.PAUSE).unlink(missing_ok=True)
        return was_paused

    def request(self) -> Request | None:
        """Return the pending request that comes first in `Request`, or None if there is none."""
        return next((request for request in Request if self._file(request).exists()), None)

    def run_state(self) -> str:
        """Return `idle`, `running`, `paused` or `stopping`."""
        if not self._state.is_in_use():
            return "idle"
        return "stopping" if self.is_stopping() else "paused" if self.request() else "running"

    def is_stopping(self) -> bool:
        return self.request() in (Request.STOP, Request.STOP_NOW)

    def listening(self, hear: Callable[[Request | None], None]) -> AbstractContextManager[None]:
        """Call `hear` from another thread whenever the pending request changes, for as long as the block runs."""
        heard = None

        def listen() -> None:
            nonlocal heard
            self._state.restore_if_removed()
            if (request := self.request()) != heard:
                hear(heard := request)

        return every(_POLL_SECONDS, listen)

    def _require_a_run(self) -> None:
        if not self._state.is_in_use():
            raise RalphkitError("No run is working in this checkout. `ralphkit build` starts one.")

    def _file(self, request: Request) -> Path:
        return self._state.requests / request
