"""Runs a process that is written to as it works, and that gets a moment to wind up before it is ended."""

import os
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from ralphkit.system.process.clock import awake_seconds
from ralphkit.system.process.halt import POLL_SECONDS, Halt, in_a_thread
from ralphkit.system.process.interrupts import interrupts_held
from ralphkit.system.process.runner import Finished, Launch, Listener, TimeLimits, run_process

_SECONDS_TO_WIND_UP = 3


class Input:
    """Holds the pipe to a process's stdin. Writing never blocks, even if the process does not read."""

    def __init__(self, path: Path) -> None:
        os.mkfifo(path)
        # While the pipe has a reader, it can be opened and written to before the process has started.
        self._ends = [os.open(path, mode | os.O_NONBLOCK) for mode in (os.O_RDONLY, os.O_WRONLY)]
        self.path, self._unsent = path, bytearray()

    def write(self, data: bytes) -> None:
        self._unsent += data
        self.flush()

    def flush(self) -> None:
        with suppress(BlockingIOError):
            while self._unsent and self._ends:
                del self._unsent[: os.write(self._ends[1], self._unsent)]

    def close(self) -> None:
        while self._ends:
            os.close(self._ends.pop())


class Partner(Listener, Protocol):
    """Holds up one end of a dialogue with a process. All of its methods are called in one thread."""

    def wind_up(self) -> None:
        """Ask the process to stop, since it is about to be ended."""


@contextmanager
def open_input() -> Iterator[Input]:
    with TemporaryDirectory(prefix="ralphkit-") as folder:
        pipe = Input(Path(folder) / "stdin")
        try:
            yield pipe
        finally:
            pipe.close()


def converse(launch: Launch, stdin: Input, partner: Partner, *, timeout: float, idle: float, halt: Halt) -> Finished:
    """Run a process as `run_process` does, but let the partner wind it up at a limit, a halt or Ctrl-C."""
    halt.check()
    launch = replace(launch, argv=["/bin/sh", "-c", 'exec "$@" < "$0"', str(stdin.path), *launch.argv])
    host = _Host(stdin, partner, TimeLimits(timeout, idle))

    def end() -> None:
        host.is_halted = True
        wait([running])

    with ExitStack() as ending:
        with interrupts_held():
            # In a thread of its own, the dialogue outlasts the exception that Ctrl-C raises in this one.
            running = in_a_thread(lambda: run_process(launch, timeout=inf, listener=host))
            ending.callback(end)
        while not wait([running], POLL_SECONDS).done:
            halt.check()
    halt.check()
    return replace(running.result(), timeout=host.overrun)


class _Host:
    """Passes a process's output to the partner, and keeps the time."""

    def __init__(self, stdin: Input, partner: Partner, limits: TimeLimits) -> None:
        self._stdin, self._partner, self._limits = stdin, partner, limits
        self._end_at = inf
        self.is_halted = False
        self.overrun: str | None = None

    def hear(self, chunk: bytes, is_error: bool) -> None:
        self._limits.note_output()
        self._partner.hear(chunk, is_error)

    def has_heard_enough(self) -> bool:
        now = awake_seconds()
        if self._end_at == inf:
            self.overrun = self._limits.overrun()
            if self.overrun or self.is_halted:
                self._end_at = now + _SECONDS_TO_WIND_UP
                self._partner.wind_up()
        self._stdin.flush()
        return self._partner.has_heard_enough() or now > self._end_at
