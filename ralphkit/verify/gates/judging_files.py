"""Works out what a change does to the files that judge it, such as tests and the scripts that run them."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches, names_file
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.project.signs import is_sign
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.trees import Edit
from ralphkit.verify.gates.gate_commands import (
    files_named_by,
    folder_of,
    judging_patterns,
    runs_tests,
    scripts_of,
)
from ralphkit.verify.gates.mixed_files import (
    changes_how_gates_run,
    is_manifest_with_settings,
    may_have_inline_tests,
    with_old_part,
)
from ralphkit.verify.reports.cases import Case


class JudgingFiles:
    """Sorts a change's edits to one gate's test files, snapshots, scripts and settings into `altered` and `added`.

    Files that `rewrites` covers are left out, since the item may change those. `known` are the gate's tests before
    the change: a file that has one of them is a test file, whatever its name.
    """

    def __init__(
        self,
        repository: Repository,
        settings: Settings,
        gate: Gate,
        base: str,
        edits: list[Edit],
        rewrites: Collection[str],
        known: Collection[Case] = (),
    ) -> None:
        self._known, self._holds_inline_tests = known, gate.inline_tests or gate.output == "cargo"
        self._repository, self._settings, self._base = repository, settings, base
        self._named, self._folder = files_named_by(gate), folder_of(gate)
        self._scripts = scripts_of(gate.run)
        self._patterns = judging_patterns(settings) if runs_tests(gate) else []
        self._rewrites = rewrites
        self.uses_a_grant = any(edit.old_blob and is_granted(edit.path, rewrites) for edit in edits)
        judging = [edit for edit in edits if not is_granted(edit.path, rewrites) and self._judges(edit)]
        self.altered = [edit.path for edit in judging if edit.old_blob]
        self.added = [edit.path for edit in judging if not edit.old_blob]
        self._new = [edit.path for edit in edits if not edit.old_blob]

    @property
    def redefines_the_gate(self) -> bool:
        """Say whether the change alters a file that the gate's command names, other than a test."""
        return any(path in self._named and not matches(self._settings.tests, [path]) for path in self.altered)

    def is_script(self, path: str) -> bool:
        """Say whether a file decides what the gate runs, as its script and its runner's settings do."""
        is_runners = is_manifest_with_settings(path) or matches(ALL_LANGUAGES.runner_files, [path])
        is_used = path in self._named or (is_runners and bool(self._patterns))
        return path in self._scripts or (is_used and not matches(self._settings.tests, [path]))

    def is_exempt(self, case: Case) -> bool:
        """Say whether `rewrites` lets the change alter this test.

        A report need not say which file a test is in. Such a test is exempt if the change has used any grant.
        """
        if not self._rewrites:
            return False
        files = self.files_of(case)
        return all(is_granted(file, self._rewrites) for file in files) if files else self.uses_a_grant

    def to_take_out(self, cases: Iterable[Case], needs_helpers: bool) -> tuple[list[str], list[str]]:
        """Return two lists of added files: those with tests, and those that could change what other tests do.

        With `needs_helpers`, the second has only the test runner's own files that the gate does not name, so helpers
        stay.
        """
        tests = self.with_tests_among(self.added, cases)
        others = [path for path in self.added if path not in tests]
        if needs_helpers:
            others = [
                path for path in others if matches(ALL_LANGUAGES.runner_files, [path]) and path not in self._named
            ]
        return tests, others

    def with_tests_among(self, paths: Sequence[str], cases: Iterable[Case]) -> list[str]:
        """Return the paths that hold one of these tests or, if no test's file is known, are named like test files."""
        files = self.files_of_all(cases) if paths else set()
        return [path for path in paths if (path in files if files else matches(ALL_LANGUAGES.test_files, [path]))]

    def files_of_all(self, cases: Iterable[Case]) -> set[str]:
        """Return the files that any of these tests may be in."""
        one_of_each_place = {case.place: case for case in cases}.values()
        return {file for case in one_of_each_place for file in self.files_of(case)}

    def files_of(self, case: Case) -> list[str]:
        """List the files that a test may be in: usually one, none if unknown, and several if its name is ambiguous."""
        for name in _spellings(case.place):
            if files := self._by_ending.get(name):
                exact = posixpath.normpath(posixpath.join(self._folder, name))
                return [file for file in files if exact in (file, posixpath.splitext(file)[0])] or files
        return []

    def _judges(self, edit: Edit) -> bool:
        path, is_a_test = edit.path, matches(self._settings.tests, [edit.path])
        if is_manifest_with_settings(path) and not is_a_test:
            is_used = bool(self._patterns or path in self._named) and not self._starts_a_package(edit)
            return is_used and changes_how_gates_run(path, *self._repository.texts_of(edit))
        if path in self._named or matches(self._patterns, [path]):
            return not is_sign(path)
        if self._known and edit.old_blob and may_have_inline_tests(path):
            old, new = self._repository.texts_of(edit)
            if (with_old_tests := with_old_part(path, old, new)) is not None:
                return self._holds_inline_tests and with_old_tests != new
        return self._is_reported(path, self._places_of_test_files)

    def _starts_a_package(self, manifest: Edit) -> bool:
        """Say whether a manifest is in a new folder, where it can have no say over old tests."""
        folder = posixpath.join(posixpath.dirname(manifest.path), "")
        return not (manifest.old_blob or any(path.startswith(folder) for path in self._repository.blobs(self._base)))

    def _is_reported(self, path: str, places: Collection[str]) -> bool:
        return path in places or (is_source(path) and posixpath.splitext(path)[0] in places)

    @cached_property
    def _places_of_test_files(self) -> set[str]:
        return self._from_root(case.place for case in self._known if not case.is_in_source)

    def _from_root(self, places: Iterable[str]) -> set[str]:
        """Return the paths, with or without an ending, that these places may stand for."""
        names = (name for place in set(places) if place for name in _spellings(place)[:3])
        return {posixpath.normpath(posixpath.join(self._folder, name)) for name in names}

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """Index the test files by every tail of their paths, since a runner in a subfolder leaves that folder out."""
        files = {*self._repository.blobs(self._base), *self._new}
        by_ending = defaultdict(list)
        reported = self._from_root(case.place for case in self._known)
        for path in files:
            if not (matches(self._settings.tests, [path]) or path in self._named or self._is_reported(path, reported)):
                continue
            parts = path.split("/")
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                for name in {ending, posixpath.splitext(ending)[0]}:
                    by_ending[name].append(path)
        return by_ending


def _spellings(place: str) -> list[str]:
    """List what a test's place may mean, the likeliest first: a path, or a dotted name that ends in classes."""
    parts = [] if "/" in place else place.split(".")
    return [place, *("/".join(parts[:stop]) for stop in range(len(parts), 0, -1))]


def is_granted(path: str, rewrites: Iterable[str]) -> bool:
    """Say whether `rewrites` covers a path. A grant that names one test covers its whole file."""
    return any(names_file(grant, path) for grant in rewrites)
