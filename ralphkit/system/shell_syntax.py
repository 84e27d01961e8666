"""Splits a shell script into its commands and their words, without running or expanding anything."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SHELLS = ("sh", "bash", "dash", "zsh")
# After one of these flags, a shell runs the next word as a script.
_SCRIPT_FLAG = re.compile(r"-[a-z]*c|--run|--command")
_FLAGS_OF_CD = ("-L", "-P", "--")
_COMMAND_NODES = ("command", "declaration_command", "test_command", "unset_command")
_SUBSHELL_NODES = ("subshell", "command_substitution", "process_substitution")

# The working folder comes first, and then those that `popd` would return to.
_Folders = tuple[str, ...]


@dataclass(frozen=True)
class ShellCommand:
    # The program and its arguments, without quotes, redirections or the variables that are set before it.
    words: tuple[str, ...]
    # The working folder after earlier `cd` commands. It is empty for the folder that the script starts in.
    folder: str = ""


@lru_cache(maxsize=256)
def commands_in(script: str) -> tuple[ShellCommand, ...]:
    """List a script's commands in order, with those in `$(…)` and `sh -c '…'`, and without `cd`, `pushd` and `popd`.

    A script with a syntax error gives the commands that can still be made out.
    """
    reader = _Reader()
    reader.read(_parsed(script), ("",))
    return tuple(reader.commands)


def first_words(script: str) -> tuple[str, ...]:
    """Return the words of a script's first command, or none if it has no command."""
    return next((command.words for command in commands_in(script)), ())


def with_each_command(script: str, change: Callable[[str], str]) -> str:
    """Return a script in which `change` has rewritten the text of each command, other than those in `$(…)`."""
    root = _parsed(script)
    commands = root.find_all({"rule": {"kind": "command", "not": {"inside": {"kind": "command", "stopBy": "end"}}}})
    for span in reversed([command.range() for command in commands]):
        start, end = span.start.index, span.end.index
        script = script[:start] + change(script[start:end]) + script[end:]
    return script


def words_as_typed(command: str) -> list[str]:
    """Split one command into its words, which keep their quotes. Variables that are set before it count as words."""
    node = _parsed(command).find(kind="command")
    return [child.text() for child in node.children()] if node else []


def _parsed(script: str) -> "SgNode":
    from ast_grep_py import SgRoot  # It is slow to import, and `status` never needs it.

    return SgRoot(script.encode(errors="replace").decode(), "bash").root()


class _Reader:
    def __init__(self) -> None:
        self.commands: list[ShellCommand] = []

    def read(self, node: "SgNode", folders: _Folders) -> _Folders:
        """Collect the commands under `node`, and return the folders that they leave the shell in."""
        after = folders
        if node.kind() in _COMMAND_NODES:
            after = self._add(tuple(_words_of(node)), folders)
        elif node.kind() == "file_redirect" and self.commands:
            # In `pytest > log tests`, the grammar parses `tests` as part of the redirection.
            more = map(_unquoted, node.field_children("destination")[1:])
            self.commands[-1] = replace(self.commands[-1], words=(*self.commands[-1].words, *more))
        elif node.kind() == "heredoc_body" and self.commands and _drop_words_before_shell(self.commands[-1].words):
            self.read(_parsed(node.text()), folders)
            return folders
        for child in node.children():
            after = self.read(child, after)
        return folders if node.kind() in _SUBSHELL_NODES else after

    def _add(self, words: tuple[str, ...], folders: _Folders) -> _Folders:
        """Record a command and those in any script that it runs, and return the folders after it."""
        if words[:1] in (("cd",), ("pushd",)):
            target = [word for word in words[1:] if word not in _FLAGS_OF_CD]
            entered = posixpath.normpath(posixpath.join(folders[0] or ".", *target[:1]))
            return entered, *(folders if words[0] == "pushd" else folders[1:])
        if words[:1] == ("popd",):
            return folders[1:] or folders
        if words:
            self.commands.append(ShellCommand(words, folders[0]))
        for script in _scripts_within(words):
            self.read(_parsed(script), folders)
        return folders


def _words_of(command: "SgNode") -> Iterator[str]:
    for child in command.children():
        if child.kind() != "variable_assignment" and not child.kind().endswith("_redirect") and child.text():
            yield _unquoted(child)


def _unquoted(word: "SgNode") -> str:
    with suppress(ValueError):  # A quote may be left unclosed.
        return " ".join(shlex.split(word.text()))
    return word.text()


def _scripts_within(words: tuple[str, ...]) -> list[str]:
    if words[:1] == ("eval",):
        return [" ".join(words[1:])]
    return [word for flag, word in pairwise(_drop_words_before_shell(words)) if _SCRIPT_FLAG.fullmatch(flag)]


def _drop_words_before_shell(words: tuple[str, ...]) -> list[str]:
    """Drop the words before a shell's name, as in `docker run image sh -c …`. If no word is a shell, drop them all."""
    return list(dropwhile(lambda word: posixpath.basename(word) not in (*SHELLS, "nix-shell"), words))
