"""Lends a coding CLI its login inside a sandbox.

The CLI gets a copy of the files at the top of its folder, and only renewed tokens are copied back. The folder itself
holds other projects' conversations, and settings through which a session could plant a hook that runs unconfined.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ralphkit.agents.clis.private_files import private_folder, read_json, read_text, save
from ralphkit.agents.clis.renewal import Expire, Renewal
from ralphkit.agents.protocol import Session
from ralphkit.keys import learn_login
from ralphkit.sandbox.shell import Shell
from ralphkit.sandbox.variables import among

# Files with these names hold past conversations and logs, and are not lent.
_HISTORY = ("*.sqlite*", "*.db", "*.db-*", "*.jsonl", "*.log")
_NAMED_VARIABLE = re.compile(r"""(?:env_key\s*=\s*["']|\{env:)(\w+)""")
# Each session copies back its tokens once a second.
_SECONDS_FOR_TOKENS_TO_ARRIVE = 2


@dataclass(frozen=True)
class Login:
    """Describes one of the user's folders in which a CLI keeps its login or its settings."""

    folder: Path
    # The CLI looks for the folder at this path, relative to the home folder.
    place: str
    # This file in the folder holds the tokens that the CLI renews.
    tokens: str | None = None
    # This environment variable points the CLI at another folder.
    variable: str | None = None
    # These files lie elsewhere, but the CLI looks for them in the folder once `variable` is set.
    also: Sequence[Path] = ()
    # This takes a file's name and text, and returns the text for its copy.
    edit: Callable[[str, str], str] = lambda name, text: text
    # This is set if a renewal spends the refresh token, so that only one session may attempt it.
    expire: Expire | None = None

    @property
    def exists(self) -> bool:
        return bool(self.tokens and (self.folder / self.tokens).is_file())


class Loan:
    """Holds the copies of a CLI's logins for one session. `shell` sees them in place of the user's folders."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        # This maps each of the user's folders to its copy.
        self.copies: dict[Path, Path] = {}
        self.renewals: list[Renewal] = []
        # This maps a file of tokens and its copy to what each of the two held when they were last synced.
        self._last_synced: dict[tuple[Path, Path], tuple[object, object]] = {}

    def copy(self, login: Login, to: Path, expired: object = None) -> None:
        """Copy a login's files to the folder `to`. Any `expired` tokens take the place of the user's own."""
        to.mkdir()
        self.copies[login.folder] = to
        place = Path.home() / login.place
        self.shell = self.shell.writing({place: to}).with_env({login.variable: str(place)} if login.variable else {})
        for file in (*login.also, *login.folder.glob("*")):
            if not any(fnmatch(file.name, pattern) for pattern in _HISTORY) and (text := read_text(file.resolve())):
                save(to / file.name, login.edit(file.name, text))
                self.shell = self.shell.with_env(among(os.environ, _NAMED_VARIABLE.findall(text)))
        if login.tokens and login.exists:
            copy = to / login.tokens
            original = read_json(copy)
            if expired:
                save(copy, json.dumps(expired))
            self._last_synced[(login.folder / login.tokens).resolve(), copy] = original, read_json(copy)

    def keep_up(self, has_answered: bool) -> None:
        """Share renewed tokens with the other sessions, and let those start that have waited for them."""
        self.sync_tokens()
        for renewal in self.renewals:
            renewal.pass_on(has_answered)

    def is_renewed_meanwhile(self) -> bool:
        """Say whether there are newer tokens than the session began with, once other sessions could share theirs."""
        if self.renewals:
            self.shell.halt.sleep(_SECONDS_FOR_TOKENS_TO_ARRIVE)
        return any(renewal.is_renewed for renewal in self.renewals)

    def sync_tokens(self) -> None:
        """Copy renewed tokens between the user's file and the session's copy, since a renewal voids the old token."""
        for (file, copy), (old_original, old_lent) in self._last_synced.items():
            original, lent = read_json(file), read_json(copy)
            if original and original != old_original:
                save(copy, json.dumps(lent := original))
            elif original and lent and lent != old_lent and (renewed := _renewed(original, lent)) != original:
                save(file, json.dumps(original := renewed))
            self._last_synced[file, copy] = original or old_original, lent or old_lent
            learn_login(json.dumps(original))


@contextmanager
def lend_logins(logins: Sequence[Login], session: Session, shell: Shell) -> Iterator[Loan]:
    """Lend copies of the logins for one session. A shell that is not confined needs none, and uses the originals."""
    loan = Loan(shell)
    with ExitStack() as stack:
        expired = {}
        for login in logins:
            if login.tokens and login.exists:
                file = (login.folder / login.tokens).resolve()
                if login.expire:
                    loan.renewals.append(renewal := Renewal(file, login.expire, session))
                    stack.callback(renewal.lock.release)
                    expired[login.folder] = renewal.take()
                learn_login(read_text(file) or "")
        if shell.sandbox.confines:
            copies = stack.enter_context(private_folder(shell.policy.scratch, "login-"))
            stack.callback(loan.sync_tokens)
            for number, login in enumerate(logins):
                loan.copy(login, copies / str(number), expired.get(login.folder))
        yield loan


def _renewed(old: object, new: object) -> object:
    """Return `old` with only its strings and numbers updated, so a session can neither add to a login nor empty it."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _renewed(value, new.get(key)) for key, value in old.items()}
    is_alike = any(isinstance(old, kind) and isinstance(new, kind) for kind in (str, (int, float)))
    return new if is_alike and new else old
