"""Reads the names of the packages that Python's manifests require."""

import ast
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ralphkit.languages.manifest_tables import dependency_entries

REQUIREMENT_FILES = ("requirements*.txt", "dev-requirements.txt", "test-requirements.txt")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *REQUIREMENT_FILES)
# pip allows a comment, options such as `--hash`, and a backslash after a requirement.
_AFTER_A_REQUIREMENT = re.compile(r"(^|\s)(#|--?[a-z]).*|\\$")
# pip fills in such a variable from the environment.
_VARIABLE = re.compile(r"\$\{\w+\}")
_LOGIN = re.compile(r"(?<=://)[^/]*@")


def in_requirements_file(text: str) -> Iterator[str]:
    """Yield the name that each line requires. A bare address has none, and stands for itself without its login."""
    for line in text.splitlines():
        if requirement := _AFTER_A_REQUIREMENT.sub("", line).strip():
            if names := package_names([_VARIABLE.sub("0", requirement)]):
                yield from names
            elif "://" in requirement:
                yield _LOGIN.sub("", requirement)


def in_toml(text: str) -> list[str]:
    return package_names(dependency_entries(tomllib.loads(text)))


def packages_mentioned(file: str, text: str) -> set[str]:
    """Return in lower case every name that a manifest has in the form of a requirement, in any place."""
    names: Iterable[str] = ()
    with suppress(ValueError, SyntaxError):
        if file.endswith(".txt"):
            names = in_requirements_file(text)
        elif file.endswith(".cfg"):  # An extra is often named after the tool that it installs.
            names = re.findall(r"(?m)^([\w.-]+)\s*=", text)
        elif file.endswith(".py"):
            names = package_names(_strings_in_code(text))
        else:
            data = tomllib.loads(text)
            names = package_names([*dependency_entries(data), *_string_values(data)])
    return set(map(str.lower, names))


def package_names(requirements: Iterable[str]) -> list[str]:
    """Return the name of each package, skipping any string that is not a requirement."""
    from packaging.requirements import InvalidRequirement, Requirement  # It is slow to import.

    names: list[str] = []
    for text in requirements:
        with suppress(InvalidRequirement):
            names.append(Requirement(text).name)
    return names


def _strings_in_code(source: str) -> Iterator[str]:
    constants = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return (line for value in constants if isinstance(value, str) for line in value.splitlines())


def _string_values(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _string_values(inner)
