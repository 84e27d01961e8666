"""Works on a parsed JSON or TOML manifest: finds its dependencies, and puts old settings back into it."""

import re
from collections.abc import Iterator
from typing import Any

Table = dict[str, Any]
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


def with_old_keys(old: Table, new: Table, *keys: str) -> Table:
    """Return the table `new` with these keys as `old` has them, or lacks them. A dot leads into a nested table."""
    merged = dict(new)
    for name, _, inner in (key.partition(".") for key in keys):
        if inner and name in merged:
            merged[name] = with_old_keys(old.get(name, {}), merged[name], inner)
        elif inner and (restored := with_old_keys(old.get(name, {}), {}, inner)):
            merged[name] = restored
        elif not inner and name in old:
            merged[name] = old[name]
        elif not inner:
            merged.pop(name, None)
    return merged


def as_toml(table: Table) -> str:
    import tomli_w  # Few runs need it.

    return tomli_w.dumps(table)
