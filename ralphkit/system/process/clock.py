"""Keeps the time that limits are measured in, which stands still while a run is stopped or the machine sleeps."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from ralphkit.system.process.halt import every

_TICK_SECONDS = 0.1
# A process is not told that it was stopped, but finds that this long has gone by without a tick.
_LONGEST_GAP_SECONDS = 1


class _Clock:
    def __init__(self) -> None:
        self._seconds, self._read_at, self._reading = 0.0, time.monotonic(), Lock()
        self._is_ticking = False

    def read(self) -> float:
        """Return the seconds since some moment, less those for which this process was stopped, as by Ctrl-Z."""
        with self._reading:
            gap = (now := time.monotonic()) - self._read_at
            self._seconds += _TICK_SECONDS if self._is_ticking and gap > _LONGEST_GAP_SECONDS else gap
            self._read_at = now
            return self._seconds

    @contextmanager
    def noticing_stops(self) -> Iterator[None]:
        """Tick while the block runs. At other times a stop cannot be told from a wait, and counts."""
        self.read()
        self._is_ticking = True
        try:
            with every(_TICK_SECONDS, self.read):
                yield
        finally:
            self._is_ticking = False


_CLOCK = _Clock()
awake_seconds, noticing_stops = _CLOCK.read, _CLOCK.noticing_stops
