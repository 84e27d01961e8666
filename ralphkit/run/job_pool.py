"""Work that goes on side by side, each piece in a job of its own."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any, Self

from ralphkit.errors import LimitReached
from ralphkit.events import JobIdle
from ralphkit.run.run import Run
from ralphkit.system.process.halt import in_a_thread

# Only an agent that plugs in can take longer, in code of its own.
_SECONDS_TO_WIND_DOWN = 12
_PAUSED_SECONDS = 0.2


class JobPool:
    """An error starts nothing new, and is raised once the work that is being paid for has ended. Ctrl-C halts it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._busy: dict[Future[Any], tuple[int, Callable[[Any], None]]] = {}
        self._is_held = False
        self.error: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._busy:
            self._run.halt.set(KeyboardInterrupt())
            wait(self._busy, _SECONDS_TO_WIND_DOWN)
        if self.error and not kind:
            raise self.error

    def __bool__(self) -> bool:
        return bool(self._busy)

    def is_free(self, number: int) -> bool:
        return all(number != busy for busy, _ in self._busy.values())

    def next_free(self) -> int | None:
        """For new work. With nothing else to wait for, it waits out a pause."""
        with self.noting_errors():
            if not (self._busy or self.error):
                self._run.wait_while_paused()
        self._is_held = self._run.is_paused
        free = filter(self.is_free, range(1, self._run.job_count + 1))
        return None if self.error or (self._is_held and self._busy) else next(free, None)

    def start(self, number: int, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """`then` gets its result, in this thread. A run of one job needs no other."""
        if self._run.job_count > 1:
            self._busy[in_a_thread(work)] = number, then
            return
        with self.noting_errors():
            then(work())

    def collect(self) -> None:
        """Wait for one, at least. In a pause it is only for a moment, since free jobs may have to go on."""
        for future in wait(self._busy, _PAUSED_SECONDS if self._is_held else None, FIRST_COMPLETED).done:
            number, then = self._busy.pop(future)
            self._run.emit(JobIdle(job=number))
            with self.noting_errors():
                then(future.result())

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.error or (isinstance(self.error, LimitReached) and not isinstance(error, LimitReached)):
                self.error = error
