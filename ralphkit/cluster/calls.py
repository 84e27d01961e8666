"""Carries a worker's calls to the runner. An attempt has one Dask queue for calls, and each caller one for answers."""

import pickle
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from threading import Lock
from typing import Any
from uuid import uuid4

from distributed import Client, Queue

from ralphkit.system.process.halt import in_a_thread

_ANSWER_TIMEOUT_SECONDS = 60


class HungUp(Exception):
    """Tells a worker that the runner has gone, or has given the attempt to another worker."""


class Calling:
    """Makes calls from the worker's end. Dask can run a task twice, so each caller has a unique name."""

    def __init__(self, client: Client, queue_name: str) -> None:
        self._name = f"{queue_name}/{uuid4().hex}"
        self._calls, self._answers = Queue(queue_name, client), Queue(self._name, client)
        self._ask_lock, self._has_hung_up = Lock(), False

    def tell(self, method: str, *args: object) -> None:
        """Call a method of the runner without waiting for an answer."""
        self._calls.put(pickle.dumps((self._name, False, method, args)))

    def ask(self, method: str, *args: object, timeout: float = _ANSWER_TIMEOUT_SECONDS) -> Any:
        """Call a method of the runner, and return or raise what it does. Raise HungUp if no answer comes in time."""
        with self._ask_lock:
            if self._has_hung_up:  # A late answer to an earlier call would be taken for the answer to this one.
                raise HungUp
            try:
                self._calls.put(pickle.dumps((self._name, True, method, args)))
                answer, error = pickle.loads(self._answers.get(timeout))
            except OSError:
                self._has_hung_up = True
                raise HungUp from None
        if error:
            raise error
        return answer

    def close(self) -> None:
        self._calls.close()
        self._answers.close()


class Answering:
    """Answers calls at the runner's end. `answer` gets the caller's name, the method and its arguments."""

    def __init__(self, client: Client, answer: Callable[[str, str, tuple[Any, ...]], object]) -> None:
        self.queue_name = f"ralphkit-{uuid4().hex}"
        self._client, self._answer = client, answer
        self._calls, self._answer_queues = Queue(self.queue_name, client), dict[str, Queue]()
        # A thread waits with no timeout, since the scheduler would log an error for each timeout that expires.
        self._next_call = in_a_thread(self._calls.get)

    def take_a_call(self, seconds: float) -> bool:
        """Wait up to `seconds` for a call and answer it. Say whether one came."""
        if not wait([self._next_call], seconds).done:
            return False
        caller, wants_answer, method, args = pickle.loads(self._next_call.result())
        self._next_call = in_a_thread(self._calls.get)
        reply: tuple[object, BaseException | None] = None, HungUp()
        try:
            reply = self._answer(caller, method, args), None
        except BaseException as error:
            reply = None, error
            if isinstance(error, KeyboardInterrupt) or not (wants_answer or isinstance(error, HungUp)):
                raise
        finally:
            if wants_answer:
                self._queue_of(caller).put(pickle.dumps(reply))
        return True

    def close(self) -> None:
        with suppress(OSError):
            self._calls.put(b"")  # This frees the thread that waits for the next call.
        for queue in (self._calls, *self._answer_queues.values()):
            queue.close()

    def _queue_of(self, caller: str) -> Queue:
        if caller not in self._answer_queues:
            self._answer_queues[caller] = Queue(caller, self._client)
        return self._answer_queues[caller]
