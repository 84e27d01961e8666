"""Has a coding CLI's login renewed once, by one session, however many jobs run.

A CLI's own lock cannot do that, because each session has a copy of the login. So a session whose login would expire
before its end starts alone, and the others wait until it has the new tokens.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ralphkit.agents.clis.private_files import read_json
from ralphkit.agents.login_lock import LoginLock
from ralphkit.agents.protocol import Session

# This takes a login's tokens and a time. If they expire by then, it edits them to look expired now, and returns True.
Expire = Callable[[Any, float], bool]

# The CLIs renew a login this long before it expires.
_MARGIN_SECONDS = 300
# With a longer view, a login that lasts an hour would be renewed for every session.
_MOST_SECONDS_AHEAD = 2700

# Each entry is a model and the tokens that it did not need renewed, so something else pays for that model.
_answered_without_renewal: set[tuple[str | None, str]] = set()


class Renewal:
    """Decides whether a session is the one that renews a file of tokens, and follows whether it has."""

    def __init__(self, file: Path, expire: Expire, session: Session) -> None:
        self.file, self._expire, self._session = file, expire, session
        self.lock = LoginLock(str(file), session)
        self._at_start: object = None
        # Only a copy can be made to look expired. With the user's own file, the CLI renews nothing before it is due.
        self._has_a_copy = session.shell.sandbox.confines
        self._sees_it_expired = False

    def take(self) -> object:
        """Wait for the turn if the login is due, and return tokens that make the CLI renew it at once, or else None."""
        self.lock.take_while(self._expired, "another session is renewing the login")
        self._at_start = read_json(self.file)
        if self.lock.is_held and (expired := self._expired()):
            self._sees_it_expired = self._has_a_copy or self._expires_within(0, read_json(self.file))
            return expired
        self.lock.release()
        return None

    @property
    def is_renewed(self) -> bool:
        """Say whether the tokens have changed since this session started."""
        return read_json(self.file) not in (None, self._at_start)

    def pass_on(self, has_answered: bool) -> None:
        """Let the next session start, once the login is renewed or the model has answered without it."""
        if self.lock.is_held and (has_answered or self.is_renewed):
            if self._sees_it_expired and not self.is_renewed:
                _answered_without_renewal.add((self._session.model, repr(self._at_start)))
            self.lock.release()

    def _expired(self) -> object:
        """Return the tokens edited to look expired if they are due for renewal, or else None."""
        tokens = read_json(self.file)
        ahead = min(self._session.settings.limits.session, _MOST_SECONDS_AHEAD) if self._has_a_copy else 0
        if (self._session.model, repr(tokens)) in _answered_without_renewal:
            return None
        return tokens if self._expires_within(ahead + _MARGIN_SECONDS, tokens) else None

    def _expires_within(self, seconds: float, tokens: object) -> bool:
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # A file of another shape has no expiry.
            return self._expire(tokens, time.time() + seconds)
        return False
