"""Has one session of an ACP agent start ahead of the others, which gives it the chance to renew the login alone.

The protocol does not say where a login is kept or when it expires, so any start may be the one that renews it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from ralphkit.agents.login_lock import LoginLock
from ralphkit.agents.protocol import Session
from ralphkit.system.process.clock import awake_seconds


class Starts:
    """Orders the starts of one agent's sessions."""

    def __init__(self, command: str) -> None:
        self._command, self._login_worked_at = command, -inf

    @contextmanager
    def in_turn(self, session: Session) -> Iterator[Callable[[], None]]:
        """Wait for any session that is just starting. Yield the function that lets all who wait for this one start."""
        lock, arrived_at = LoginLock(self._command, session), awake_seconds()

        def let_others_start() -> None:
            if lock.is_held:
                self._login_worked_at = awake_seconds()
                lock.release()

        try:
            reason = "another session starts first, in case the login has to be renewed"
            lock.take_while(lambda: self._login_worked_at < arrived_at, reason)
            yield let_others_start
        finally:
            lock.release()
