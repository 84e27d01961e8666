"""Runs newly written acceptance tests, and finds out which tests of which file pass."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.text import clip
from ralphkit.verify.gates.gate_choice import concerns
from ralphkit.verify.gates.gate_commands import is_a_linter
from ralphkit.verify.gates.gate_run import GateRun, run_with_one_retry
from ralphkit.verify.gates.judging_files import JudgingFiles
from ralphkit.verify.proof.waiting_tests import function_of
from ralphkit.verify.reports.cases import Case, CaseOutcome
from ralphkit.workspace.commands import Commands


@dataclass
class FileResult:
    """Holds the ids of one file's new tests. Where they cannot be told apart, its path stands for them all."""

    passing: list[str] = field(default_factory=list)
    # Each has its message.
    failing: dict[str, str] = field(default_factory=dict)

    def add(self, case: Case) -> None:
        if case.is_failing:
            self.failing.setdefault(function_of(case.id), case.message)
        elif case.outcome == CaseOutcome.PASSED:
            self.passing.append(function_of(case.id))
        self.passing = [id for id in dict.fromkeys(self.passing) if id not in self.failing]


class Trial:
    """Tries the tests that `change` adds. `baseline` is what the gates did without them."""

    def __init__(self, commands: Commands, project: Project, baseline: Mapping[Gate, GateRun], change: Change) -> None:
        self._commands, self._project, self._baseline, self._change = commands, project, baseline, change
        self._repository = commands.workspace.repository

    def results(self) -> dict[str, FileResult]:
        """Run all files together, and each alone only if a failure then belongs to no single test."""
        paths = self._repository.changed_files(self._change.base, self._change.tree)
        results, is_clear = {path: FileResult() for path in paths}, True
        for run in self._runs(self._change):
            edits = self._repository.edits(self._change, renames=False)
            settings, cases = self._project.settings, run.cases or ()
            files = JudgingFiles(self._repository, settings, run.gate, self._change.base, edits, (), cases)
            is_clear &= run.cases is not None
            for case in self._new_cases(run):
                own = [path for path in files.files_of(case) if path in results]
                is_clear &= len(own) == 1 and case.outcome != CaseOutcome.UNCOLLECTED
                if own:
                    results[own[0]].add(case)
        if is_clear:
            return results
        named_like_tests = [path for path in paths if is_source(path) and matches(ALL_LANGUAGES.test_files, [path])]
        with_tests = [path for path, it in results.items() if it.passing or it.failing or path in named_like_tests]
        with_tests = with_tests or list(filter(is_source, paths))
        return {path: self._alone(path, with_tests) if path in with_tests else FileResult() for path in paths}

    def _alone(self, path: str, with_tests: list[str]) -> FileResult:
        result = FileResult()
        for run in self._runs(self._repository.without(self._change, [it for it in with_tests if it != path])):
            new = self._new_cases(run)
            if run.failure and (run.cases is None or any(case.outcome == CaseOutcome.UNCOLLECTED for case in new)):
                return FileResult(failing={path: clip(run.failure.detail, 3000)})
            for case in new:
                result.add(case)
            result.passing += [path] * (run.cases is None)
        return result

    def _runs(self, change: Change) -> Iterator[GateRun]:
        self._commands.workspace.restore(change)
        for gate in (gate for gate in self._project.settings.gates if not is_a_linter(gate)):
            if concerns(self._repository, self._project, gate, change, before := self._baseline.get(gate)):
                yield run_with_one_retry(self._commands, gate, before, lambda run: run.failure, change)

    def _new_cases(self, run: GateRun) -> list[Case]:
        known = {case.id for case in before.cases or ()} if (before := self._baseline.get(run.gate)) else set()
        return [case for case in run.cases or () if case.id not in known]
