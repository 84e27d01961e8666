"""Reading the user's files, and the templates that ship with ralphkit."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from ralphkit.errors import InputError
from ralphkit.text import MEGABYTE

BYTE_ORDER_MARK = "\ufeff"
# Of a plan, a spec, a sign or any other file that people type.
MOST_BYTES = 2 * MEGABYTE

# The wheel carries the templates inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent.parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def read_exact(root: Path, name: str, most: int = MOST_BYTES) -> str:
    """With its line ends and byte order mark, for a file that is written back."""
    if (size := (root / name).stat().st_size) > most:
        problem = f"this file has {size / MEGABYTE:,.1f} MB, and the limit is {most // MEGABYTE} MB."
        raise InputError(name, None, f"{problem} Split it, or take out what is no longer needed.")
    data = (root / name).read_bytes()
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(name, line, "this is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(root: Path, name: str) -> str:
    return plain(read_exact(root, name))


def plain(text: str) -> str:
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def refuse_conflict(name: str, text: str, remedy: str, quoted: Callable[[str], Collection[int]] = lambda _: ()) -> None:
    """`quoted` finds the lines, counted from 0, where a marker is only an example."""
    for marker in re.finditer(r"^\ufeff?<{7} ", text, re.MULTILINE):
        if (line := text.count("\n", 0, marker.start())) not in quoted(text):
            raise InputError(name, line + 1, f"a merge has left conflict markers here. {remedy}")


def packaged(name: str) -> str:
    return read_text(TEMPLATES, name)


def line_end_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
