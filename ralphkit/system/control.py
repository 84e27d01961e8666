"""How another terminal steers a run: by a file that the run looks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event

from ralphkit.errors import RalphkitError
from ralphkit.system.files import write_atomically
from ralphkit.system.halt import in_a_thread
from ralphkit.system.state import StateFolder

_POLL_SECONDS = 0.1
_NOW, _SOON = "now", "soon"


def ask_to_stop(state: StateFolder, now: bool) -> None:
    if not state.is_in_use():
        raise RalphkitError("No run is working in this checkout.")
    write_atomically(state.stop_request, _NOW if now else _SOON)


@contextmanager
def listening_for_stop(state: StateFolder, stop: Callable[[bool], None]) -> Iterator[None]:
    """`stop` is told whether that is to be now."""
    is_over = Event()

    def listen() -> None:
        heard = ""
        while not is_over.wait(_POLL_SECONDS):
            with suppress(FileNotFoundError):
                if (request := state.stop_request.read_text()) != heard:
                    stop((heard := request) == _NOW)

    listener = in_a_thread(listen)
    try:
        yield
    finally:
        is_over.set()
        listener.exception()
