"""Keeps the green results of gates from one run to the next. Losing one costs a run of its gate, and nothing else.

They are in git's own folder, which a sandbox hides, and where no commit can put a forged one.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.sandbox.choice import listed_variables, sandbox_for
from ralphkit.sandbox.variables import confined
from ralphkit.system.files import remove
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.trees import OBJECT_ID
from ralphkit.system.state.notes import load_note, save_note
from ralphkit.system.version import exact_version
from ralphkit.text import MEGABYTE
from ralphkit.verify.gates.gate_commands import is_a_linter, is_given
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.reports.cases import Case
from ralphkit.workspace.copies import stamps_of_copies

_FORMAT = 1
_MOST_OF_A_GATE, _MOST_FILES, _MOST_BYTES = 4, 200, 50 * MEGABYTE
# These differ from one terminal to the next, or are set anew for a workspace.
_IDLE_VARIABLES = ("PWD", "TERM", "CI")


class _GreenResult(msgspec.Struct):
    format: int
    seconds: float
    cases: tuple[Case, ...] | None


class GreenResults:
    """Has a file for each result, which is named for the gate, the set-up and the commit."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def find(self, project: Project, set_up: str, commit: str, gate: Gate) -> GateRun | None:
        """Return what the gate did under this set-up on the code of `commit`, if it was green."""
        for file in self._files(f"{_digest(gate)}-{set_up}-"):
            if self._has_same_code(project, gate, file.stem.rpartition("-")[2], commit):
                note = load_note(file, _GreenResult)
                if note and note.format == _FORMAT:
                    return GateRun(gate, None, note.cases, note.seconds, is_recalled=True)
        return None

    def take_note(self, set_up: str, commit: str, run: GateRun) -> None:
        """Keep a green result. A red one drops all that is kept of its gate.

        A linter's is not kept, since it may read the plan and the specs, which differ in nearly every run.
        """
        if is_a_linter(run.gate):
            return
        name = _digest(run.gate)
        with suppress(OSError):  # The disk may be full.
            for file in self._files(name)[0 if run.failure else _MOST_OF_A_GATE - 1 :]:
                remove(file)
            if not run.failure:
                if not self._folder.is_dir():
                    remove(self._folder)
                save_note(
                    self._folder / f"{name}-{set_up}-{commit}.json", _GreenResult(_FORMAT, run.seconds, run.cases)
                )
                self._drop_the_oldest()

    def clear(self) -> None:
        remove(self._folder)

    @property
    def _folder(self) -> Path:
        return self._repository.git_dir / f"ralphkit-green{self._repository.subfolder.suffix}"

    def _files(self, start: str = "") -> list[Path]:
        """List the files whose names start like this, the latest first."""
        with suppress(OSError):  # `verify` may be removing one while a run looks.
            files = (file for file in self._folder.iterdir() if file.name.startswith(start))
            return sorted(files, key=lambda file: -file.lstat().st_mtime_ns)
        return []

    def _drop_the_oldest(self) -> None:
        size = 0
        for number, file in enumerate(self._files()):
            size += file.lstat().st_size
            if number >= _MOST_FILES or size > _MOST_BYTES:
                remove(file)

    def _has_same_code(self, project: Project, gate: Gate, ran_on: str, commit: str) -> bool:
        """Say whether two commits differ only in steering files, and in none that the gate is pointed at."""
        with suppress(GitError):  # The commit that it ran on may have been reset away and pruned.
            if OBJECT_ID.fullmatch(ran_on):
                paths = self._repository.changed_files(ran_on, commit)
                return not (project.code_among(paths) or matches(gate.paths, paths) or is_given(gate, paths))
        return False


def set_up_of(root: Path, settings: Settings) -> str:
    """Return a digest of all that is known to decide a gate's result, other than the gate and the code."""
    return _digest(
        exact_version(),
        (root, os.uname(), sandbox_for(settings, root).describe()),
        (settings.setup, settings.sandbox, settings.services, float(settings.limits.gate)),
        _variables(settings.sandbox.env),
        stamps_of_copies(root, settings),
    )


@cache
def _variables(listed: tuple[str, ...]) -> str:
    variables = confined(os.environ, network=False) | listed_variables(listed)
    return _digest(sorted(pair for pair in variables.items() if pair[0] not in _IDLE_VARIABLES))


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
