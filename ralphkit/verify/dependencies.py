"""Finds the dependencies that a change adds, for a person to look over."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch

from ralphkit.events import Remark
from ralphkit.languages import ALL_LANGUAGES
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.trees import Edit
from ralphkit.system.user_files import plain
from ralphkit.text import listing


def dependency_remarks(repository: Repository, edits: list[Edit], item: str | None) -> Iterator[Remark]:
    for manifest, names in new_dependencies(repository, edits):
        yield Remark("dependency", item, f"Added {listing(names)} to {manifest}")


def new_dependencies(repository: Repository, edits: list[Edit]) -> Iterator[tuple[str, list[str]]]:
    """Yield each manifest that has gained dependencies, with their names."""
    for edit in edits:
        for pattern, read in ALL_LANGUAGES.dependency_readers.items():
            if edit.blob and fnmatch(posixpath.basename(edit.path), pattern):
                old, new = (_names_in(repository, blob, read) for blob in (edit.old_blob, edit.blob))
                if added := sorted(new - old):
                    yield edit.path, added


def _names_in(repository: Repository, blob: str | None, read: Callable[[str], Iterable[str]]) -> set[str]:
    with suppress(ValueError, SyntaxError):  # A manifest that does not parse is for the gates to report.
        return set(read(plain(repository.read_blob(blob)))) if blob else set()
    return set()
