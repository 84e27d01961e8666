"""Lends a coding CLI its login inside a sandbox.

The CLI gets a copy of the files at the top of its folder, and only renewed tokens are copied back. The folder itself
holds other projects' conversations, and settings through which a session could plant a hook that runs unconfined.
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

# Files with these names hold past conversations and logs, and are not lent.
_HISTORY = ("*.sqlite*", "*.db", "*.db-*", "*.jsonl", "*.log")
_NAMED_VARIABLE = re.compile(r"""(?:env_key\s*=\s*["']|\{env:)(\w+)""")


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

    @property
    def exists(self) -> bool:
        return bool(self.tokens and (self.folder / self.tokens).is_file())


def folder_from(variable: str, otherwise: str, below: str = "") -> Path:
    """Return `below` in the folder that the variable names or, if that is unset, in `~/otherwise`."""
    return Path(os.environ.get(variable) or Path.home() / otherwise) / below


class Loan:
    """Holds the copies of a CLI's logins for one session. `shell` sees them in place of the user's folders."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        # This maps a file of tokens and its copy to what each of the two held when they were last synced.
        self._last_synced: dict[tuple[Path, Path], tuple[object, object]] = {}

    def copy(self, login: Login, to: Path) -> None:
        to.mkdir()
        place = Path.home() / login.place
        self.shell = self.shell.writing({place: to}).with_env({login.variable: str(place)} if login.variable else {})
        for file in (*login.also, *login.folder.glob("*")):
            if not any(fnmatch(file.name, pattern) for pattern in _HISTORY) and (text := _read_text(file.resolve())):
                _save(to / file.name, login.edit(file.name, text))
                self.shell = self.shell.with_env(among(os.environ, _NAMED_VARIABLE.findall(text)))
        if login.tokens and login.exists:
            copy = to / login.tokens
            self._last_synced[(login.folder / login.tokens).resolve(), copy] = _read_json(copy), _read_json(copy)

    def sync_tokens(self) -> None:
        """Copy renewed tokens between the user's file and the session's copy, since a renewal voids the old token."""
        for (file, copy), (old_original, old_lent) in self._last_synced.items():
            original, lent = _read_json(file), _read_json(copy)
            if original and original != old_original:
                _save(copy, json.dumps(lent := original))
            elif original and lent and lent != old_lent and (renewed := _renewed(original, lent)) != original:
                _save(file, json.dumps(original := renewed))
            self._last_synced[file, copy] = original or old_original, lent or old_lent
            learn_login(json.dumps(original))


@contextmanager
def lend_logins(logins: Sequence[Login], shell: Shell) -> Iterator[Loan]:
    """Lend copies of the logins for one session. A shell that is not confined needs none, and uses the originals."""
    loan = Loan(shell)
    for login in logins:
        learn_login((login.tokens and _read_text((login.folder / login.tokens).resolve())) or "")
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
        loan.sync_tokens()
        remove(copies)


def _read_text(file: Path) -> str | None:
    """Return a file's text, or None if it is empty, huge or unreadable. Follow no link: a session can make one."""
    with suppress(OSError, UnicodeError), os.fdopen(os.open(file, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
        data = stream.read(10 * MOST_BYTES)
        return data.decode() if data and not stream.read(1) else None
    return None


def _save(file: Path, text: str) -> None:
    """Write a file atomically, so that only the owner of its folder can read it."""
    with NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(text.encode())
        os.fchown(draft.fileno(), file.parent.stat().st_uid if os.getuid() == 0 else -1, -1)
    Path(draft.name).replace(file)


def _read_json(file: Path) -> object:
    """Return a file's parsed JSON, or None if it has none, as when it is half written."""
    with suppress(ValueError, RecursionError):
        return json.loads(_read_text(file) or "")
    return None


def _renewed(old: object, new: object) -> object:
    """Return `old` with only its strings and numbers updated, so a session can neither add to a login nor empty it."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _renewed(value, new.get(key)) for key, value in old.items()}
    is_alike = any(isinstance(old, kind) and isinstance(new, kind) for kind in (str, (int, float)))
    return new if is_alike and new else old
