"""The dependencies that a change adds, for a person to look over."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch

from ralphkit.system.git.repository import Repository
from ralphkit.system.git.trees import Edit

_TABLES = re.compile(r"dependenc|packages$", re.IGNORECASE)
_MANIFESTS = ("pyproject.toml", "Cargo.toml", "Pipfile", "package.json", "go.mod", "*requirements*.txt")


def new_dependencies(repository: Repository, edits: list[Edit]) -> Iterator[tuple[str, list[str]]]:
    """By manifest."""
    for edit in edits:
        name = posixpath.basename(edit.path)
        if edit.blob and any(fnmatch(name, pattern) for pattern in _MANIFESTS):
            old, new = (_named(name, repository.stored(blob)) if blob else set() for blob in (edit.old_blob, edit.blob))
            if added := sorted(new - old):
                yield edit.path, added


def _named(manifest: str, text: str) -> set[str]:
    text = text.removeprefix("\ufeff")
    if manifest == "go.mod":
        return set(re.findall(r"^(?:require)?\s+(\S+) v\S+\s*$", text, re.MULTILINE))
    if manifest.endswith(".txt"):
        return set(re.findall(r"^\w[\w.-]*", text, re.MULTILINE))
    with suppress(ValueError):  # A manifest that does not parse is for the gates to report.
        return set(_in_tables((json.loads if manifest.endswith(".json") else tomllib.loads)(text)))
    return set()


def _in_tables(data: object, is_inside: bool = False) -> Iterator[str]:
    """A list holds requirements. A table holds groups of them, or a version for each name."""
    if isinstance(data, list) and is_inside:
        yield from (name for entry in data if isinstance(entry, str) for name in re.findall(r"^[\w.-]+", entry))
    for key, value in data.items() if isinstance(data, dict) else ():
        if is_inside and not isinstance(value, list):
            yield key
        else:
            yield from _in_tables(value, is_inside or bool(_TABLES.search(key)))
