"""Defines a preset, which turns what a project already has into the commands that `init` writes for it."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ralphkit.errors import InputError
from ralphkit.system.user_files import read_text

# The files in which a project keeps its own build, lint and CI commands.
AUTOMATION = ("Makefile", "justfile", "tox.ini", "noxfile.py", ".pre-commit-config.yaml", ".github/workflows/*")


@dataclass(frozen=True)
class SuggestedGate:
    run: str
    # The gate's name: `lint`, `types` or `tests`.
    name: str
    # Where the command writes its JUnit report, if not to $RALPHKIT_JUNIT.
    junit: str | None = None


@dataclass
class Toolchain:
    """Holds the commands that `init` writes into ralphkit.yaml, and what it says about them."""

    setup: list[str] = field(default_factory=list)
    fix: list[str] = field(default_factory=list)
    gates: list[SuggestedGate] = field(default_factory=list)
    # Lines for AGENT.md.
    advice: list[str] = field(default_factory=list)
    # What the user should know about these choices.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    """Answers questions about the files of the project that `init` is setting up."""

    root: Path
    files: list[str]

    def find(self, *patterns: str) -> list[str]:
        """Return the files that match any of these glob patterns, which start at the root. `*` also matches `/`."""
        return [name for name in self.files if any(fnmatchcase(name, pattern) for pattern in patterns)]

    def text(self, name: str) -> str:
        return (self.root / name).read_text("utf-8-sig", "replace")

    def mentions(self, expression: str, *patterns: str) -> bool:
        """Say whether a regular expression matches, in any letter case, in a file that `patterns` finds."""
        texts = map(self.text, self.find(*patterns))
        return any(re.search(expression, text, re.MULTILINE | re.IGNORECASE) for text in texts)

    def data(self, name: str, *keys: str) -> dict[str, Any]:
        """Return a parsed JSON or TOML manifest, or its table under `keys`. It is empty if the project has none."""
        if name not in self.files:
            return {}
        try:
            parsed = (json.loads if name.endswith(".json") else tomllib.loads)(read_text(self.root, name))
        except ValueError as error:
            raise InputError(name, None, f"{error}. Correct that, then run `ralphkit init` again.") from None
        for key in keys:
            parsed = parsed.get(key) if isinstance(parsed, dict) else None
        return parsed if isinstance(parsed, dict) else {}


@dataclass(frozen=True)
class Preset:
    """Tells `init` how to set up a project. Starter files for an empty folder are in templates/stacks/LANGUAGE/."""

    # A project uses this language if `Survey.find` finds one of these. `go.mod` is at the root, but `*.mod` anywhere.
    marks: tuple[str, ...]
    toolchain: Callable[[Survey], Toolchain]
    # `init` warns if `setup` uses one of these programs and it is not installed.
    installers: tuple[str, ...] = ()
    # Recognises a project without a manifest. It is called only if no preset's `marks` are found.
    has_loose_code: Callable[[Survey], bool] = lambda _: False
