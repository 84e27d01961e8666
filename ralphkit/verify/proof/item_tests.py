"""Finds the tests that a change brings or turns green, and runs just those on other code."""

from dataclasses import dataclass, replace
from functools import cached_property

from ralphkit.system.git.repository import Change
from ralphkit.verify.gates.gate_run import GateRun, cases_of, count_passed, for_files, run_gate_within
from ralphkit.verify.gates.judging_files import JudgingFiles
from ralphkit.verify.reports.cases import Case, CaseOutcome
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.services.serving import ServiceIsDown


@dataclass(frozen=True)
class ItemTests:
    """Holds one gate's share of a change's own tests: the new ones, those in changed files, and any written ahead."""

    commands: Commands
    change: Change
    files: JudgingFiles
    # These are the results of the whole gate, without the change and with it.
    before: GateRun | None
    after: GateRun

    @property
    def are_any(self) -> bool:
        has_turned_green = self.before and self.before.failure and not self.after.failure
        return bool(self.changed_files or self._newly_passing or has_turned_green)

    @cached_property
    def changed_files(self) -> list[str]:
        blobs = self.commands.workspace.repository.blobs(self.change.tree)
        return [path for path in (*self.files.altered, *self.files.added) if path in blobs]

    @cached_property
    def control(self) -> GateRun:
        """Return what the tests do with the change, when they run by themselves. Other code is compared with that.

        If they do not pass alone it is the run of the whole gate, since an `only` that always fails proves nothing.
        """
        if not (self.after.gate.only and (files := self._files_to_run())):
            return self.after
        alone = self._run(replace(self.after, gate=for_files(self.after.gate, files)), self.change, self.enough_seconds)
        is_sound = count_passed(alone.cases or ()) if self.after.cases else not alone.failure
        return alone if is_sound and len(alone.failing) <= len(self.after.failing) else self.after

    @property
    def enough_seconds(self) -> float:
        """Return a time after which a run of the tests is taken to hang."""
        return 60 + 3 * self.after.seconds

    def run_on(self, code: Change, seconds: float) -> GateRun:
        return self._run(self.control, code, seconds)

    def failing_on(self, old_code: Change) -> list[str]:
        """Return the tests that pass with the change, and on the old code fail, hang or cannot even be loaded."""
        old = self.run_on(old_code, self.enough_seconds)
        if self.control.cases is None:
            names = self._files_to_run() or self.changed_files or [f"the gate `{old.gate.title}`"]
            return names if old.failure and not self.control.failure else []
        passing = [case for case in self.control.cases if case.outcome == CaseOutcome.PASSED]
        failed = {case.id for case in old.failing}
        ran, known = ({case.id for case in cases_of(run)} for run in (old, self.before))
        absent = [case for case in passing if case.id not in ran]
        new = [case for case in absent if case.id not in known]
        if old.cases is None or any(case.outcome == CaseOutcome.UNCOLLECTED for case in old.cases):
            unloaded = new or [case for case in absent if self._is_in_a_changed_file(case)]
        else:  # A test that is inside new code has gone with it.
            unloaded = [case for case in new if case.is_in_source]
        return list(dict.fromkeys(case.id for case in (*(it for it in passing if it.id in failed), *unloaded)))

    @cached_property
    def _newly_passing(self) -> list[Case]:
        passed = {case.id for case in cases_of(self.before) if case.outcome == CaseOutcome.PASSED}
        return [case for case in self.after.cases or () if case.outcome == CaseOutcome.PASSED and case.id not in passed]

    def _is_in_a_changed_file(self, case: Case) -> bool:
        files = self.files.files_of(case)
        return not (files and set(files).isdisjoint(self.changed_files))

    def _files_to_run(self) -> list[str]:
        """Return the files of the tests, or none if any test of the gate could be among them."""
        own = set(self.files.with_tests_among(self.changed_files, cases_of(self.after)))
        has_altered_a_helper = any(path in self.files.altered for path in set(self.changed_files) - own)
        return [] if has_altered_a_helper else sorted(own | self.files.files_of_all(self._newly_passing))

    def _run(self, like: GateRun, code: Change, seconds: float) -> GateRun:
        """Run the gate of an earlier run on this code. Its events are left out, since it is often meant to fail."""
        self.commands.workspace.restore(code)
        try:
            return run_gate_within(self.commands.quietly, like.gate, seconds, bool(like.cases))
        except ServiceIsDown as error:
            return GateRun(like.gate, Failure("gate", str(error), kind=FailureKind.COMPILE))
