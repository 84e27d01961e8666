"""Runs pieces of work side by side, each in a job of its own."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any, Self

from ralphkit.errors import LimitReached
from ralphkit.events import JobIdle
from ralphkit.run.run import Run
from ralphkit.system.process.halt import in_a_thread

# Halted jobs get this long to end. Only a plug-in agent can take longer, in code of its own.
_SECONDS_TO_WIND_DOWN = 12
_PAUSED_SECONDS = 0.2


class JobPool:
    """Runs work in numbered jobs, and is true while any of them is busy.

    After an error it starts nothing new, and raises the error once the work that is being paid for has ended. Ctrl-C
    halts that work.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._busy: dict[Future[Any], tuple[int, Callable[[Any], None]]] = {}
        self._is_paused = False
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
        """Return the number of a job that may take new work, if any. If no job is busy, first wait out a pause."""
        with self.noting_errors():
            if not (self._busy or self.error):
                self._run.wait_while_paused()
        self._is_paused = self._run.is_paused
        free = filter(self.is_free, range(1, self._run.job_count + 1))
        return None if self.error or (self._is_paused and self._busy) else next(free, None)

    def start(self, number: int, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """Run `work` in a job, and have `then` called with its result in this thread.

        A run of one job needs no other thread, so there both are done before this returns.
        """
        if self._run.job_count > 1:
            self._busy[in_a_thread(work)] = number, then
            return
        with self.noting_errors():
            then(work())

    def collect(self) -> None:
        """Wait for at least one job to end, and pass on its result.

        During a pause, wait only for a moment, since the free jobs have to go on when it ends.
        """
        for future in wait(self._busy, _PAUSED_SECONDS if self._is_paused else None, FIRST_COMPLETED).done:
            number, then = self._busy.pop(future)
            self._run.emit(JobIdle(job=number))
            with self.noting_errors():
                then(future.result())

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """Catch an error, to be raised when the pool ends. The first is kept, but a fault replaces LimitReached."""
        try:
            yield
        except Exception as error:
            if not self.error or (isinstance(self.error, LimitReached) and not isinstance(error, LimitReached)):
                self.error = error
