"""Loads the entries of an extension point by the names of their files, so that adding one takes a single line."""

from importlib import import_module
from typing import Any


def load_entry(package: str, file: str, name: str) -> Any:
    """Return the value that the module `file` of `package` defines under `name`."""
    return getattr(import_module(f"{package}.{file}"), name)
