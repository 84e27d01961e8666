"""Reading a text only once. A run reads its files twice for each item, mostly as it has just written them itself."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
_MOST_TEXTS = 8


class Parsed(Generic[T]):
    def __init__(self, parse: Callable[[str, str], T]) -> None:
        self._parse = parse
        self._latest: dict[tuple[str, str], T] = {}

    def __call__(self, path: str, text: str) -> T:
        known = self._latest.get((path, text))
        return self.remember(path, text, self._parse(path, text) if known is None else known)

    def remember(self, path: str, text: str, value: T) -> T:
        others = [each for each in self._latest.items() if each[0] != (path, text)]
        self._latest = dict([*others[1 - _MOST_TEXTS :], ((path, text), value)])
        return value
