"""Defines the promise: the last line with which an agent says that it has nothing to add."""

from ralphkit.text import last_line

PROMISE = "<promise>COMPLETE</promise>"


def ends_with_promise(message: str) -> bool:
    return last_line(message) == PROMISE
