"""Defines the errors that end a command early, and their exit codes."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    ERROR = 1
    LIMIT = 3
    NEEDS_PERSON = 4
    DRIFT = 5
    INTERRUPTED = 130


class RalphkitError(Exception):
    """Ends a command with a message that is shown unchanged, so it must say what is wrong and what to do about it."""

    exit_code = Exit.ERROR


class InputError(RalphkitError):
    """Reports a fault in a file that the user wrote."""

    def __init__(self, file: str, line: int | None, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.file, self.problem = file, problem


class NoItems(InputError):
    """Reports that the plan has no items."""


class LimitReached(RalphkitError):
    exit_code = Exit.LIMIT


class NeedsPerson(RalphkitError):
    exit_code = Exit.NEEDS_PERSON


class Drifted(RalphkitError):
    """Reports that specs have drifted while `drift.on_change` is `stop`."""

    exit_code = Exit.DRIFT


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """Return "Did you mean …?" with the known name that is closest to `word`, or `otherwise` if none is close."""
    spellings = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), spellings, n=1)
    return f"Did you mean `{spellings[nearest[0]]}`?" if nearest else otherwise
