"""Reads a task's folder: the project's first files, and the specs and hidden tests of each round."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from ralphkit.errors import RalphkitError
from ralphkit.project.settings.values import Duration
from ralphkit.project.typed_yaml import load_typed

_BUNDLED = Path(__file__).with_name("tasks")


class TestCommand(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Holds `task.yaml`, which says how the hidden tests run."""

    run: str = 'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$PYTHON" -m pytest -q --tb=short --junitxml="$JUNIT"'
    report: Literal["junit", "tap"] = "junit"
    timeout: Duration = Duration("30m")


@dataclass(frozen=True)
class Task:
    folder: Path
    tests: TestCommand
    rounds: range

    @classmethod
    def find(cls, name, most_rounds=None):
        """Return the bundled task of this name, or else the one in the folder that it names."""
        folder = _BUNDLED / name if name in bundled_names() else Path(name).resolve()
        if not folder.is_dir():
            raise RalphkitError(f"There is no task `{name}`. Give a folder, or one of {', '.join(bundled_names())}.")
        rounds = range(1, max(1, len(list(folder.glob("round-*/")))) + 1)
        needed = [f"round-{number}/specs" for number in rounds] + ["round-1/hidden", "start/ralphkit.yaml"]
        if missing := [path for path in needed if not (folder / path).exists()]:
            raise RalphkitError(f"{folder} lacks {', '.join(missing)}. docs/outcomes.md has the format of a task.")
        file = folder / "task.yaml"
        tests = load_typed(str(file), file.read_text() if file.exists() else "", TestCommand)
        return cls(folder, tests, rounds[:most_rounds])

    def copy_start(self, target):
        shutil.copytree(self.folder / "start", target, ignore=shutil.ignore_patterns("__pycache__", ".git"))

    def has(self, part, number):
        return (self.folder / f"round-{number}" / part).is_dir()

    def lay_out(self, part, number, target):
        """Write `specs`, `hidden` or `reference` as it stands in this round, with each round laid over the last."""
        for each in range(1, number + 1):
            source = self.folder / f"round-{each}" / part
            for file in (path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts):
                copy = target / file.relative_to(source)
                if copy.exists() and not file.stat().st_size:
                    copy.unlink()
                else:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file, copy)


def bundled_names():
    return sorted(folder.name for folder in _BUNDLED.iterdir() if folder.is_dir())
