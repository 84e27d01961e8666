"""Reads the user's text files, and the templates that ship with ralphkit."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from ralphkit.errors import InputError
from ralphkit.text import MEGABYTE

BYTE_ORDER_MARK = "\ufeff"
# The size limit for a plan, a spec, a sign or any other file that people write.
MOST_BYTES = 2 * MEGABYTE
_NOT_UTF_8 = "this is not UTF-8 text. Save the file as UTF-8."


def read_exact(root: Path, name: str, most: int = MOST_BYTES) -> str:
    """Return a file's text with its line ends and byte order mark intact, so that it can be written back.

    Raise InputError if the file is not UTF-8, or has more than `most` bytes.
    """
    refuse_large(name, (root / name).stat().st_size, most)
    return decoded(name, (root / name).read_bytes())


def refuse_large(name: str, size: int, most: int) -> None:
    if size > most:
        problem = f"this file has {size / MEGABYTE:,.1f} MB, and the limit is {most // MEGABYTE} MB."
        raise InputError(name, None, f"{problem} Split it, or take out what is no longer needed.")


def decoded(name: str, data: bytes) -> str:
    """Return a file's bytes as text, or raise InputError if they are not UTF-8."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise InputError(name, data.count(b"\n", 0, error.start) + 1, _NOT_UTF_8) from None
    if "\0" in text:  # UTF-16 with no byte order mark can be valid UTF-8.
        raise InputError(name, text.count("\n", 0, text.index("\0")) + 1, _NOT_UTF_8)
    return text


def read_text(root: Path, name: str) -> str:
    return plain(read_exact(root, name))


def plain(text: str) -> str:
    """Return the text without a byte order mark, and with LF line ends."""
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def refuse_conflict(name: str, text: str, remedy: str, quoted: Callable[[str], Collection[int]] = lambda _: ()) -> None:
    """Raise InputError if the text has a merge conflict marker.

    `quoted` returns the numbers of the lines, counted from 0, where a marker is only an example.
    """
    for marker in re.finditer(r"^\ufeff?<{7} ", text, re.MULTILINE) if "<" * 7 in text else ():
        if (line := text.count("\n", 0, marker.start())) not in quoted(text):
            raise InputError(name, line + 1, f"a merge has left conflict markers here. {remedy}")


def line_end_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
