"""Saves and loads the small JSON files in which a run records its progress. Losing one only costs some work."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from ralphkit.system.files import write_atomically

T = TypeVar("T")


def save_note(file: Path, value: object) -> None:
    """Write a value as JSON, atomically. msgspec's encoder is not used: it refuses file names that are not UTF-8."""
    with suppress(FileNotFoundError):  # `git clean -x` is removing the folder, and would have taken the note too.
        write_atomically(file, json.dumps(msgspec.to_builtins(value)))


def load_note(file: Path, kind: type[T]) -> T | None:
    """Return the value saved in a file, or None if the file is missing or invalid."""
    # A power cut can leave the file empty.
    with suppress(OSError, ValueError, RecursionError, msgspec.ValidationError):
        return msgspec.convert(json.loads(file.read_bytes()), kind)
    return None
