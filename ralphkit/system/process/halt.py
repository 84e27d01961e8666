"""Runs work in threads and stops it from another thread, since only the main thread receives Ctrl-C."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from copy import copy
from threading import TIMEOUT_MAX, Event, Thread
from typing import TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.05
_SECONDS_TO_NOTICE = 0.5


def in_a_thread(work: Callable[[], T]) -> "Future[T]":
    """Start `work` in a daemon thread and return its future. Unlike an executor's thread, it does not delay exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


@contextmanager
def every(seconds: float, work: Callable[[], object]) -> Iterator[None]:
    """Call `work` at this interval in another thread, for as long as the block runs."""
    is_over = Event()

    def repeat() -> None:
        while not is_over.wait(seconds):
            work()

    repeating = in_a_thread(repeat)
    try:
        yield
    finally:
        is_over.set()
        repeating.result()


class Halt:
    """Cancels work across threads: once it is set, any wait for a command, a model or a delay raises its reason."""

    def __init__(self) -> None:
        self._reason: BaseException | None = None
        self._is_set = Event()

    def set(self, reason: BaseException) -> None:
        """Cancel the work, with `reason` as the exception to raise. The first reason stays."""
        self._reason = self._reason or reason
        self._is_set.set()

    def check(self) -> None:
        """Raise the reason if the halt has been set."""
        if self._reason:
            raise copy(self._reason)

    def sleep(self, seconds: float) -> None:
        """Sleep for `seconds`, but raise the reason as soon as the halt is set."""
        self._is_set.wait(min(seconds, TIMEOUT_MAX))
        self.check()

    def run_interruptibly(self, call: Callable[[], T]) -> T:
        """Return the result of `call`, but raise the reason as soon as the halt is set.

        The call may block where nothing can interrupt it, so it runs in a thread that is abandoned on a halt.
        """
        future = in_a_thread(call)
        try:
            while not wait([future], POLL_SECONDS).done:
                self.check()
        except BaseException as reason:
            self.set(reason)
            wait([future], _SECONDS_TO_NOTICE)
            raise
        return future.result()
