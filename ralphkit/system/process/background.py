"""Runs a process, such as a server, beside the commands of a job."""

from concurrent.futures import wait
from math import inf
from threading import Event
from typing import Self

from ralphkit.system.process.halt import in_a_thread
from ralphkit.system.process.runner import Finished, Launch, run_process

_MOST_OF_A_FIRST_LINE = 1_000


class Background:
    """Starts a process when it is made, and ends it with all that it has started when its block ends.

    The process's input stays open until then, so it can tell when the runner has been killed.
    """

    def __init__(self, launch: Launch) -> None:
        self._is_over, self._opening = Event(), b""
        self._running = in_a_thread(lambda: run_process(launch, timeout=inf, stdin=None, listener=self))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        wait([self._running])

    @property
    def has_ended(self) -> bool:
        return self._running.done()

    @property
    def first_line(self) -> str | None:
        """Return the first line that the process has printed, or None until that is whole."""
        line, end, _ = self._opening.partition(b"\n")
        return line.decode(errors="replace") if end else None

    def stop(self) -> Finished:
        """End the process if it is still running, and return its result."""
        self._is_over.set()
        return self._running.result()

    def hear(self, chunk: bytes, is_error: bool) -> None:
        if not is_error:
            self._opening += chunk[: _MOST_OF_A_FIRST_LINE - len(self._opening)]

    def has_heard_enough(self) -> bool:
        return self._is_over.is_set()
