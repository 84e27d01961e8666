"""The ways in which a command ends early, and their exit codes."""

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
    """Its text is shown as it is, so it says what is wrong and what to do about it."""

    exit_code = Exit.ERROR


class InputError(RalphkitError):
    """A fault in a file that the user wrote."""

    def __init__(self, file: str, line: int | None, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.problem = problem


class NoItems(InputError):
    pass


class LimitReached(RalphkitError):
    exit_code = Exit.LIMIT


class NeedsPerson(RalphkitError):
    exit_code = Exit.NEEDS_PERSON


class Drifted(RalphkitError):
    exit_code = Exit.DRIFT


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """The remedy for a name that is not known."""
    spellings = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), spellings, n=1)
    return f"Did you mean `{spellings[nearest[0]]}`?" if nearest else otherwise
