"""Searches a repository's history and trees."""

import os
from collections.abc import Sequence

from ralphkit.system.git.repository import Repository

_WHOLE_WORDS = ("-I", "--word-regexp", "--fixed-strings", "--no-color")


def commits_touching(repository: Repository, paths: Sequence[str], *revisions: str) -> list[tuple[str, str]]:
    """Return each commit that changed these paths, with its parent, the latest first. A merge is one commit."""
    wanted = os.fsencode("".join(f"{line}\n" for line in (*revisions, "--", *paths)))
    git = repository.git.with_env(GIT_LITERAL_PATHSPECS="1")
    lines = git.text("log", "--no-show-signature", "--first-parent", "--format=%H %P", "--stdin", stdin=wanted)
    return [(ids[0], ids[1]) for ids in map(str.split, lines.splitlines()) if ids[1:]]


def words_in(repository: Repository, tree: str, words: Sequence[str], pathspecs: Sequence[str]) -> set[str]:
    """Return those of the words that some text file of a tree has, among the files that `pathspecs` select."""
    if not words:
        return set()
    flags = (*_WHOLE_WORDS, "-h", "--only-matching", "--no-line-number", "--no-column")
    wanted = "".join(f"{word}\n" for word in words).encode()
    return set(repository.git.text("grep", *flags, "-f", "-", tree, "--", *pathspecs, stdin=wanted, ok=(0, 1)).split())


def files_with_word(repository: Repository, tree: str, word: str, pathspecs: Sequence[str]) -> list[str]:
    """Return the text files of a tree that have a word, among those that `pathspecs` select."""
    git = repository.git.with_config({"grep.fullName": "false"})
    found = git.paths("grep", *_WHOLE_WORDS, "--files-with-matches", "-e", word, tree, "--", *pathspecs, ok=(0, 1))
    return [each.removeprefix(f"{tree}:") for each in found]


def message_of(repository: Repository, commit: str) -> str:
    return repository.git.text("log", "-1", "--no-show-signature", "--format=%B", commit, "--")
