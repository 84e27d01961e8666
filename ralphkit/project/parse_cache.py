"""Remembers what the latest texts were parsed into, since a run reads its steering files twice for each item."""

from collections.abc import Callable
from typing import Generic, TypeVar

_MOST_TEXTS = 8
T = TypeVar("T")


class ParseCache(Generic[T]):
    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], T] = {}

    def get(self, path: str, text: str, parse: Callable[[str, str], T]) -> T:
        known = self._latest.get((path, text))
        return self.remember(path, text, parse(path, text) if known is None else known)

    def remember(self, path: str, text: str, value: T) -> T:
        """Store the value of a text that the caller has just written, so that the text need not be parsed."""
        others = [each for each in self._latest.items() if each[0] != (path, text)]
        self._latest = dict([*others[1 - _MOST_TEXTS :], ((path, text), value)])
        return value
