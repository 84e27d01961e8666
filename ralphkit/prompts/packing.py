"""Divides work among sessions so that each prompt fits, keeping its order."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def pack(groups: Iterable[Sequence[T]], size: Callable[[T], int], room: int) -> list[list[T]]:
    """Pack the groups' members, in order, into lists that each fit in `room`.

    A group that fits in one list is not divided. A member that is larger than `room` gets a list to itself.
    """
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
