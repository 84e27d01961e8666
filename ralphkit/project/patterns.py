"""Matches paths against the patterns in the settings, which are written as in .gitignore."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def matches(patterns: Iterable[str], paths: Iterable[str]) -> bool:
    """Say whether any of the paths matches the patterns."""
    return any(map(_compiled(tuple(patterns)).match_file, paths))


@lru_cache
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Compile patterns as in .gitignore. There `./src` has to be written `/src`, so a leading `./` loses its dot."""
    from pathspec import GitIgnoreSpec  # It is slow to import, and `status` seldom needs it.

    return GitIgnoreSpec.from_lines(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)
