"""Loads the entries of an extension point by the names of their files, so that adding one takes a single line."""

from importlib import import_module
from typing import TypeVar

T = TypeVar("T")


def load_entry(package: str, file: str, attribute: str, kind: type[T]) -> T:
    """Return the value that the module `file` of `package` has under the name `attribute`."""
    entry = getattr(import_module(f"{package}.{file}"), attribute)
    if not isinstance(entry, kind):
        raise TypeError(f"{package}.{file}.{attribute} must be a {kind.__name__}")
    return entry
