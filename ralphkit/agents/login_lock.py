"""Lets one session start alone while a login may need renewing, since a refresh token works only once."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from ralphkit.agents.protocol import Session
from ralphkit.events import WaitEnded, Waiting
from ralphkit.system.process.clock import awake_seconds
from ralphkit.system.process.halt import POLL_SECONDS

_SECONDS_BEFORE_SHOWING_WAIT = 5


class LoginLock:
    """Gives one session the right to renew a login, among all of the user's jobs and runs on this machine."""

    def __init__(self, login: str, session: Session) -> None:
        name = sha256(login.encode(errors="replace")).hexdigest()[:16]
        self._lock = FileLock(user_cache_path("ralphkit") / f"login-{name}.lock", thread_local=False)
        self._session = session

    @property
    def is_held(self) -> bool:
        return self._lock.is_locked

    def take_while(self, is_needed: Callable[[], object], reason: str) -> None:
        """Wait until this session has the lock or no longer needs it. A long wait is shown, with the reason."""
        show_at, is_shown = awake_seconds() + _SECONDS_BEFORE_SHOWING_WAIT, False
        while is_needed():
            with suppress(Timeout):
                self._lock.acquire(blocking=False)
                break
            if not is_shown and awake_seconds() > show_at:
                is_shown = True
                self._session.emit(Waiting(reason, None))
            self._session.shell.halt.sleep(POLL_SECONDS)
            self._session.meter.check()
        if is_shown:
            self._session.emit(WaitEnded())

    def release(self) -> None:
        self._lock.release()
