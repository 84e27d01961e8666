"""Ending work from another thread. Only the main one hears of Ctrl-C."""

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
    """Unlike an executor's, it does not hold up the exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


@contextmanager
def every(seconds: float, work: Callable[[], None]) -> Iterator[None]:
    """In another thread, for as long as the block lasts."""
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
    """Whatever waits for a command, a model or the clock raises its reason, once it has one."""

    def __init__(self) -> None:
        self._reason: BaseException | None = None
        self._has_one = Event()

    def set(self, reason: BaseException) -> None:
        self._reason = self._reason or reason
        self._has_one.set()

    def check(self) -> None:
        if self._reason:
            raise copy(self._reason)

    def sleep(self, seconds: float) -> None:
        self._has_one.wait(min(seconds, TIMEOUT_MAX))
        self.check()

    def during(self, call: Callable[[], T]) -> T:
        """For one that may be blocked where nothing can interrupt it. Then it is left behind."""
        future = in_a_thread(call)
        try:
            while not wait([future], POLL_SECONDS).done:
                self.check()
        except BaseException as reason:
            self.set(reason)
            wait([future], _SECONDS_TO_NOTICE)
            raise
        return future.result()
