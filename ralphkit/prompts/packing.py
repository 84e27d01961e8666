"""Sharing things out over sessions, in their order."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def pack(groups: Iterable[Sequence[T]], size: Callable[[T], int], room: int) -> list[list[T]]:
    """A group that fits in one part is not divided."""
    parts: list[list[T]] = []
    free = 0
    for group in groups:
        for batch in [group] if sum(map(size, group)) <= room else [[each] for each in group]:
            if (needed := sum(map(size, batch))) > free:
                parts.append([])
                free = room
            parts[-1] += batch
            free -= needed
    return parts
