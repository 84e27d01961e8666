"""Reads the names of the packages that Python's manifests require."""

import ast
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ralphkit.languages.manifest_tables import dependency_entries

# pip allows a comment, options such as `--hash`, and a backslash after a requirement.
_AFTER_A_REQUIREMENT = re.compile(r"(^|\s)(#|--?[a-z]).*|\\$")


def in_requirements_file(text: str) -> Iterator[str]:
    """Yield the name that each line requires. A bare address or path has none, and stands for itself."""
    for line in text.splitlines():
        if requirement := _AFTER_A_REQUIREMENT.sub("", line).strip():
            yield from _names([requirement]) or [requirement] * ("://" in requirement)


def in_toml(text: str) -> list[str]:
    return _names(dependency_entries(tomllib.loads(text)))


def packages_mentioned(file: str, text: str) -> set[str]:
    """Return every name that a manifest has in the form of a requirement, wherever its tool keeps those."""
    if file.endswith((".txt", ".cfg")):
        # In setup.cfg, that leaves out what is indented under a key, which may be any kind of list.
        return set(in_requirements_file(re.sub(r"(?m)^\s.*|\s=.*", "", text)))
    with suppress(ValueError, SyntaxError):
        return set(_names(_strings_in_code(text) if file.endswith(".py") else _strings_in(tomllib.loads(text))))
    return set()


def _names(requirements: Iterable[str]) -> list[str]:
    """Return the names in their canonical spelling, and pass over whatever is no requirement."""
    # `packaging` is slow to import, and few commands need it.
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    names: list[str] = []
    for text in requirements:
        with suppress(InvalidRequirement):
            names.append(canonicalize_name(Requirement(text).name))
    return names


def _strings_in_code(source: str) -> Iterator[str]:
    constants = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return (line for value in constants if isinstance(value, str) for line in value.splitlines())


def _strings_in(data: object) -> Iterator[str]:
    """Yield every key and every string value, at any depth."""
    if isinstance(data, str):
        yield data
    for inner in data.items() if isinstance(data, dict) else data if isinstance(data, list | tuple) else ():
        yield from _strings_in(inner)
