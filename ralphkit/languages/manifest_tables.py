"""Finds the dependencies in a parsed JSON or TOML manifest, wherever its tool keeps them."""

import re
from collections.abc import Iterator

_HOLDS_DEPENDENCIES = re.compile(r"dependenc|packages$", re.IGNORECASE)


def dependency_entries(data: object, is_inside: bool = False) -> Iterator[str]:
    """Yield what is under each key such as `dependencies`: the strings of a list, or the keys of a table.

    A key with a list for its value names a group of dependencies, and is not one itself.
    """
    if isinstance(data, list) and is_inside:
        yield from (entry for entry in data if isinstance(entry, str))
    for key, value in data.items() if isinstance(data, dict) else ():
        if is_inside and not isinstance(value, list):
            yield key
        else:
            yield from dependency_entries(value, is_inside or bool(_HOLDS_DEPENDENCIES.search(key)))
