"""The small JSON files in which a run notes where it stands. One that is lost costs some work, and no more."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from ralphkit.system.files import write_atomically

T = TypeVar("T")


def save_note(file: Path, value: object) -> None:
    """Not with msgspec's own JSON, which refuses a file name that is not UTF-8."""
    write_atomically(file, json.dumps(msgspec.to_builtins(value)))


def load_note(file: Path, kind: type[T]) -> T | None:
    with suppress(FileNotFoundError, ValueError, msgspec.ValidationError):  # A power cut can leave the file empty.
        return msgspec.convert(json.loads(file.read_bytes()), kind)
    return None
