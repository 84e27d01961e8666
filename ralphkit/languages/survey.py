"""Defines what `init` knows of a project when it chooses commands: its files, and what its own automation runs."""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from ralphkit.errors import InputError
from ralphkit.system.files import leads_out
from ralphkit.system.user_files import read_text


@dataclass(frozen=True)
class AutomationStep:
    """Holds one command that the project's automation runs. A word whose value is unknown has a `$` in it."""

    words: tuple[str, ...]
    folder: str = ""
    # The steps of one job share what they install.
    job: str = ""
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def command(self, without: str = "") -> str | None:
        """Return the command without the words that match an expression, or None if one that is left is unknown."""
        words = [word for word in self.words if not re.fullmatch(without, word)]
        is_known = not any("$" in word for word in words)
        return " ".join(word if _GLOB.fullmatch(word) else shlex.quote(word) for word in words) if is_known else None

    def options(self, with_value: str, alone: str = "") -> list[str]:
        """Return the options whose names match one of these expressions, each of the first kind with its value."""
        found = []
        for word, following in zip(self.words, [*self.words[1:], "$"], strict=True):
            if re.fullmatch(with_value, word):
                found += [word, following] * ("$" not in following)
            elif re.fullmatch(f"({with_value})=[^$]*|{alone or '(?!)'}", word):
                found.append(word)
        return found

    def values(self, names: str) -> list[str]:
        """Return the values of the options whose names match an expression, as in `--group a` and `--group=b`."""
        return [word.rpartition("=")[2] for word in self.options(names) if not re.fullmatch(names, word)]


_GLOB = re.compile(r"[\w./*-]+")


@dataclass(frozen=True)
class Survey:
    """Answers questions about the project that `init` is setting up, or about one folder of it."""

    root: Path
    files: list[str]
    steps: Sequence[AutomationStep] = ()
    # With CI, what it runs is what the project enforces. Without it, a tool's settings are the best evidence.
    has_ci: bool = False
    # A project that `init` has just started gets every kind of check.
    is_new: bool = False
    # These are globs of the steering files, which no formatter may judge.
    steering: Sequence[str] = ()
    # For a project in a subfolder, this is the survey of the whole repository.
    outer: "Survey | None" = None
    # If the last commit is old, this is a day just after it. The project has not met what was published since.
    idle_since: date | None = None

    def inside(self, folder: str) -> "Survey":
        files = [name.removeprefix(f"{folder}/") for name in self.files if name.startswith(f"{folder}/")]
        steps = [replace(step, folder=posixpath.relpath(step.folder or ".", folder)) for step in self.steps]
        return replace(self, root=self.root / folder, files=files, steps=steps, steering=(), outer=None)

    @property
    def folder(self) -> str:
        """Return the path of a project in a subfolder, from the top of its repository. Any other has none."""
        return self.root.relative_to(self.outer.root).as_posix() if self.outer else ""

    def find(self, *patterns: str) -> list[str]:
        """Return the files that match any of these glob patterns, which start at the root. `*` also matches `/`."""
        return [name for name in self.files if any(fnmatchcase(name, pattern) for pattern in patterns)]

    def has(self, path: str) -> bool:
        """Say whether a path is one of the project's files or folders."""
        path = posixpath.normpath(path)
        return path == "." or any(name == path or name.startswith(f"{path}/") for name in self.files)

    def text(self, name: str) -> str:
        """Return a file's text. It is empty for a link that leads out of the project."""
        file = self.root / name
        is_own = name in self.files and file.is_file() and not leads_out(self.root, file)
        return file.read_text("utf-8-sig", "replace") if is_own else ""

    def mentions(self, expression: str, *patterns: str) -> bool:
        """Say whether a regular expression matches, in any letter case, in a file that `patterns` finds."""
        texts = map(self.text, self.find(*patterns))
        return any(re.search(expression, text, re.MULTILINE | re.IGNORECASE) for text in texts)

    def data(self, name: str, *keys: str) -> dict[str, Any]:
        """Return a parsed JSON, TOML or YAML file, or its table under `keys`. It is empty if the project has none."""
        if name not in self.files:
            return {}
        try:
            parsed = _PARSERS[name.rpartition(".")[2]](read_text(self.root, name))
        except (ValueError, yaml.YAMLError) as error:
            raise InputError(name, None, f"{error}. Correct that, then run `ralphkit init` again.") from None
        for key in keys:
            parsed = parsed.get(key) if isinstance(parsed, dict) else None
        return parsed if isinstance(parsed, dict) else {}

    def runs(self, expression: str) -> list[AutomationStep]:
        """Return the steps in this folder that begin with words which match a regular expression."""
        here = (step for step in self.steps if step.folder in ("", "."))
        return [step for step in here if re.match(f"({expression})( |$)", step.text)]

    def enforces(self, expression: str, *settings_files: str) -> bool:
        """Say whether the project is held to a tool, given its command and the files that would configure it."""
        return self.is_new or bool(self.runs(expression) or (not self.has_ci and self.find(*settings_files)))


def _parse_yaml(text: str) -> Any:
    """Read every value as text, so that `on`, `3.10` and a CI service's own tags come out as they were typed."""
    return yaml.load(text, yaml.BaseLoader)


_PARSERS: dict[str, Any] = {"json": json.loads, "toml": tomllib.loads, "yaml": _parse_yaml, "yml": _parse_yaml}


def strings(value: object) -> list[str]:
    """Return the texts in a value of a parsed file, which may be one text, a list, or something that has none."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
