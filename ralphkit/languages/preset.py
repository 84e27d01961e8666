"""What a project already has, and the commands that follow from it."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ralphkit.errors import InputError
from ralphkit.project.settings.keys import Gate
from ralphkit.system.user_files import read_text

# Where a project writes down the commands that it runs on itself.
AUTOMATION = ("Makefile", "justfile", "tox.ini", "noxfile.py", ".pre-commit-config.yaml", ".github/workflows/*")


@dataclass
class Toolchain:
    setup: list[str] = field(default_factory=list)
    fix: list[str] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    # Lines for AGENT.md.
    advice: list[str] = field(default_factory=list)
    # What the user should know about these choices.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    root: Path
    files: list[str]

    def find(self, *patterns: str) -> list[str]:
        """Patterns start at the root, and their `*` crosses folders."""
        return [name for name in self.files if any(fnmatchcase(name, pattern) for pattern in patterns)]

    def mentions(self, expression: str, *patterns: str) -> bool:
        texts = ((self.root / name).read_text("utf-8-sig", "replace") for name in self.find(*patterns))
        return any(re.search(expression, text, re.MULTILINE | re.IGNORECASE) for text in texts)

    def data(self, name: str, *keys: str) -> dict[str, Any]:
        """A JSON or TOML manifest, or its table under `keys`. It is empty if the project has none."""
        if name not in self.files:
            return {}
        try:
            parsed = (json.loads if name.endswith(".json") else tomllib.loads)(read_text(self.root, name))
        except ValueError as error:
            raise InputError(name, None, f"{error}. Correct that, then run `ralphkit init` again.") from None
        for key in keys:
            parsed = parsed.get(key) if isinstance(parsed, dict) else None
        return parsed if isinstance(parsed, dict) else {}
