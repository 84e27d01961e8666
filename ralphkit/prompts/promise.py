"""Defines the promise: the last line with which an agent says that it has nothing to add."""

from ralphkit.project.settings.keys import Settings
from ralphkit.text import last_line

PROMISE = "<promise>COMPLETE</promise>"


def ends_with_promise(message: str) -> bool:
    return last_line(message) == PROMISE


def loop_promise(settings: Settings) -> str:
    """Return the line, tags included, with which the agent of `ralphkit loop` says that all of the work is done."""
    word = settings.promise.strip()
    return word if word.startswith("<") else f"<promise>{word}</promise>"


def ends_with_loop_promise(settings: Settings, message: str) -> bool:
    """Say whether the last line ends the loop. A custom promise counts without tags too, as prompts may ask for."""
    word = settings.promise.strip()
    return last_line(message).strip("*") in (loop_promise(settings), *([word] if word != "COMPLETE" else []))
