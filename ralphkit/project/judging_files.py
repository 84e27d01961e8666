"""What a change does to the files that judge it."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from ralphkit.project.gate_files import RUNNER_FILES, named_by, runner_settings
from ralphkit.project.junit import Case
from ralphkit.project.patterns import matches
from ralphkit.project.settings import Settings
from ralphkit.project.signs import is_sign
from ralphkit.system.repository import Change, Repository

_NAMED_AS_TESTS = ("test_*.*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb", "*Test.*", "*Tests.*")


class JudgingFiles:
    """Test files, snapshots and the files that define a gate. `rewrites` are the item's grants."""

    def __init__(self, repository: Repository, settings: Settings, change: Change, rewrites: Collection[str]) -> None:
        self._repository, self._settings, self._change = repository, settings, change
        self._named = {path for gate in settings.gates for path in named_by(gate)}
        # A grant may name one test of a file, as pytest does.
        self._grants = [grant.partition("::")[0] for grant in rewrites]
        edits = repository.edits(change, renames=False)
        # The files that the change alters under a grant.
        self.granted = [edit.path for edit in edits if edit.old_blob and matches(self._grants, [edit.path])]
        judging = [
            edit
            for edit in edits
            if not matches(self._grants, [edit.path]) and self._judges(edit.path, edit.old_blob, edit.blob)
        ]
        self.altered = [edit.path for edit in judging if edit.old_blob]
        self.added = [edit.path for edit in judging if not edit.old_blob]

    def is_exempt(self, case: Case) -> bool:
        """A report need not say which file a test is in. Then any grant that was used covers it."""
        if not self.granted:
            return False
        file = self.file_of(case)
        return file is None or file in self.granted

    def added_without_tests(self, cases: Iterable[Case]) -> list[str]:
        """Such a file can change what the others do, as a conftest.py does."""
        if not self.added:
            return []
        if with_tests := set(map(self.file_of, cases)) - {None}:
            return [path for path in self.added if path not in with_tests]
        return [path for path in self.added if not matches(_NAMED_AS_TESTS, [path])]

    def file_of(self, case: Case) -> str | None:
        parts = case.place.split(".")
        spellings = (case.place, *("/".join(parts[:stop]) for stop in range(len(parts), 0, -1)))
        return next((files[0] for name in spellings if len(files := self._by_ending.get(name, [])) == 1), None)

    def _judges(self, path: str, old: str | None, new: str | None) -> bool:
        if is_sign(path):
            return False
        if path in self._named or matches([*self._settings.tests, *RUNNER_FILES], [path]):
            return True
        if (blank := runner_settings(path, "")) is None and posixpath.basename(path) != "pyproject.toml":
            return False
        before, after = (runner_settings(path, self._repository.stored(blob)) if blob else blank for blob in (old, new))
        return before != after

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """A runner that starts in a subfolder leaves that out of its names."""
        files = {*self._repository.blobs(self._change.base), *self.added}
        by_ending = defaultdict(list)
        for path in (path for path in files if matches(self._settings.tests, [path]) or path in self._named):
            parts = path.split("/")
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                for name in {ending, posixpath.splitext(ending)[0]}:
                    by_ending[name].append(path)
        return by_ending
