"""Lending a CLI its login inside a sandbox.

It gets a copy of the files at the top of its folder, and only renewed tokens are taken back. The folder itself holds
other projects' conversations, and settings through which a session could plant a hook that runs unconfined.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from tempfile import NamedTemporaryFile, mkdtemp

from ralphkit.keys import learn_login
from ralphkit.sandbox.shell import Shell
from ralphkit.sandbox.variables import among
from ralphkit.system.files import remove
from ralphkit.system.user_files import MOST_BYTES

_HISTORY = ("*.sqlite*", "*.db", "*.db-*", "*.jsonl", "*.log")
_NAMED_VARIABLE = re.compile(r"""(?:env_key\s*=\s*["']|\{env:)(\w+)""")


@dataclass(frozen=True)
class Login:
    folder: Path
    # Where the CLI looks for it, from the home folder.
    place: str
    # The file in it that the CLI renews.
    tokens: str | None = None
    # The variable that tells the CLI of another place.
    variable: str | None = None
    # Files elsewhere that it then looks for in the folder.
    also: Sequence[Path] = ()
    # What to make of a file's text, given its name.
    edit: Callable[[str, str], str] = lambda name, text: text

    @property
    def exists(self) -> bool:
        return bool(self.tokens and (self.folder / self.tokens).is_file())


def folder_from(variable: str, otherwise: str, below: str = "") -> Path:
    return Path(os.environ.get(variable) or Path.home() / otherwise) / below


class Loan:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        # For each file of tokens and its copy, what each last held.
        self._last: dict[tuple[Path, Path], tuple[object, object]] = {}

    def copy(self, login: Login, to: Path) -> None:
        to.mkdir()
        place = Path.home() / login.place
        self.shell = self.shell.writing({place: to}).with_env({login.variable: str(place)} if login.variable else {})
        for file in (*login.also, *login.folder.glob("*")):
            if not any(fnmatch(file.name, pattern) for pattern in _HISTORY) and (text := _text(file.resolve())):
                _save(to / file.name, login.edit(file.name, text))
                self.shell = self.shell.with_env(among(os.environ, _NAMED_VARIABLE.findall(text)))
        if login.tokens and login.exists:
            copy = to / login.tokens
            self._last[(login.folder / login.tokens).resolve(), copy] = _data(copy), _data(copy)

    def keep_in_step(self) -> None:
        """Renewing a token voids the old one, so each side must soon have what the other has renewed."""
        for (file, copy), (was_users, was_lent) in self._last.items():
            users, lent = _data(file), _data(copy)
            if users and users != was_users:
                _save(copy, json.dumps(lent := users))
            elif users and lent and lent != was_lent and (renewed := _renewed(users, lent)) != users:
                _save(file, json.dumps(users := renewed))
            self._last[file, copy] = users or was_users, lent or was_lent
            learn_login(json.dumps(users))


@contextmanager
def lent(logins: Sequence[Login], shell: Shell) -> Iterator[Loan]:
    loan = Loan(shell)
    for login in logins:
        learn_login((login.tokens and _text((login.folder / login.tokens).resolve())) or "")
    if not shell.sandbox.confines:
        yield loan
        return
    shell.policy.scratch.mkdir(parents=True, exist_ok=True)
    copies = Path(mkdtemp(prefix="login-", dir=shell.policy.scratch))
    try:
        for number, login in enumerate(logins):
            loan.copy(login, copies / str(number))
        yield loan
    finally:
        loan.keep_in_step()
        remove(copies)


def _text(file: Path) -> str | None:
    """Never through a link, since a running session can make one."""
    with suppress(OSError, UnicodeError), os.fdopen(os.open(file, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
        data = stream.read(10 * MOST_BYTES)
        return data.decode() if data and not stream.read(1) else None
    return None


def _save(file: Path, text: str) -> None:
    """For the owner of its folder alone."""
    with NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(text.encode())
        os.fchown(draft.fileno(), file.parent.stat().st_uid if os.getuid() == 0 else -1, -1)
    Path(draft.name).replace(file)


def _data(file: Path) -> object:
    """None while it is half written."""
    with suppress(ValueError, RecursionError):
        return json.loads(_text(file) or "")
    return None


def _renewed(old: object, new: object) -> object:
    """`old` with new values where it has text or a number. So a session can neither add to a login nor empty it."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _renewed(value, new.get(key)) for key, value in old.items()}
    is_alike = any(isinstance(old, kind) and isinstance(new, kind) for kind in (str, (int, float)))
    return new if is_alike and new else old
