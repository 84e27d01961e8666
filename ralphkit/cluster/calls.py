"""A worker's calls to the runner, over Dask's queues: one for an attempt's calls, and one for each caller's answers."""

import pickle
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from threading import Lock
from typing import Any
from uuid import uuid4

from distributed import Client, Queue

from ralphkit.system.process.halt import in_a_thread

PATIENCE_SECONDS = 60


class HungUp(Exception):
    """The runner has gone, or has given the attempt to another."""


class Calling:
    """The worker's end. Dask can run a task twice, so each run has a name."""

    def __init__(self, client: Client, line: str) -> None:
        self._name = f"{line}/{uuid4().hex}"
        self._calls, self._answers = Queue(line, client), Queue(self._name, client)
        self._asking, self._is_dead = Lock(), False

    def tell(self, method: str, *args: object) -> None:
        self._calls.put(pickle.dumps((self._name, False, method, args)))

    def ask(self, method: str, *args: object, patience: float = PATIENCE_SECONDS) -> Any:
        with self._asking:
            if self._is_dead:  # A late answer would be taken for this one's.
                raise HungUp
            try:
                self._calls.put(pickle.dumps((self._name, True, method, args)))
                answer, error = pickle.loads(self._answers.get(patience))
            except OSError:
                self._is_dead = True
                raise HungUp from None
        if error:
            raise error
        return answer

    def close(self) -> None:
        self._calls.close()
        self._answers.close()


class Answering:
    """The runner's end. `answer` gets the caller's name, the method and its arguments."""

    def __init__(self, client: Client, answer: Callable[[str, str, tuple[Any, ...]], object]) -> None:
        self.line = f"ralphkit-{uuid4().hex}"
        self._client, self._answer = client, answer
        self._calls, self._callers = Queue(self.line, client), dict[str, Queue]()
        # Not with a timeout, for each of which the scheduler would log an error.
        self._next = in_a_thread(self._calls.get)

    def take_a_call(self, seconds: float) -> bool:
        if not wait([self._next], seconds).done:
            return False
        caller, is_waiting, method, args = pickle.loads(self._next.result())
        self._next = in_a_thread(self._calls.get)
        reply: tuple[object, BaseException | None] = None, HungUp()
        try:
            reply = self._answer(caller, method, args), None
        except BaseException as error:
            reply = None, error
            if isinstance(error, KeyboardInterrupt) or not (is_waiting or isinstance(error, HungUp)):
                raise
        finally:
            if is_waiting:
                self._queue_of(caller).put(pickle.dumps(reply))
        return True

    def close(self) -> None:
        with suppress(OSError):
            self._calls.put(b"")  # It frees the thread that waits.
        for queue in (self._calls, *self._callers.values()):
            queue.close()

    def _queue_of(self, caller: str) -> Queue:
        if caller not in self._callers:
            self._callers[caller] = Queue(caller, self._client)
        return self._callers[caller]
