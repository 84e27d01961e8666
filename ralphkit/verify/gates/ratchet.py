"""Holds a gate's tests to what they did before the change. Test ids can repeat, so they are compared by count."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ralphkit.project.settings.keys import Gate
from ralphkit.text import listing
from ralphkit.verify.gates.gate_run import GateRun, cases_of, count_passed
from ralphkit.verify.gates.judging_files import JudgingFiles
from ralphkit.verify.reports.cases import Case, CaseOutcome
from ralphkit.workspace.failure import Failure, FailureKind

_RAN = (CaseOutcome.PASSED, CaseOutcome.FAILED)
_FAILING = (CaseOutcome.FAILED, CaseOutcome.UNCOLLECTED)
Runs = Mapping[Gate, GateRun]


class Ratchet:
    """Compares one gate's results after a change with those before it, so that tests can only get better."""

    def __init__(self, before: GateRun | None, files: JudgingFiles) -> None:
        self._before = cases_of(before)
        self.files = files
        # These are the earlier results that the change is held to: all but those that `rewrites` exempts.
        self._held = self._not_exempt(self._before)

    def against_change(self, after: GateRun) -> Failure | None:
        """Return a failure if the gate does worse with the change: a test newly fails, is skipped or no longer runs."""
        if after.cases and not self._before and not _count(after.cases, *_RAN) and not after.failure:
            return Failure("ratchet", f"the gate `{after.gate.title}` skips every test", kind=FailureKind.TEST)
        if not self._before or after.cases is None or (after.fault and not after.failing):
            return after.failure
        if new := self._new_failures(after):
            return after.blame(new)
        title, held_now = after.gate.title, self._not_exempt(after.cases)
        lost = _count(self._held, *_RAN) - _count(held_now, *_RAN)
        if skipped := lost & (_count(held_now, CaseOutcome.SKIPPED) - _count(self._held, CaseOutcome.SKIPPED)):
            return Failure("ratchet", f"the gate `{title}` now skips {_names(skipped)}", kind=FailureKind.TEST)
        # If test files have changed, a lost test may just have been renamed. The run of the old tests will show that.
        is_explained = self.files.altered or self._has_only_new_ids(lost, held_now)
        if lost and (count_passed(after.cases) < count_passed(self._held) or not is_explained):
            return Failure("old_tests", f"the gate `{title}` no longer runs {_names(lost)}", kind=FailureKind.TEST)
        if dropped := self._dropped_files(after):
            return Failure("old_tests", f"the gate `{title}` no longer tries {_names(dropped)}", kind=FailureKind.TEST)
        return None

    def against_old_tests(self, old: GateRun, after: GateRun) -> Failure | None:
        """Return a failure if the changed code does worse in `old`, which ran it with the test files as they were."""
        # With a clean report, the exit code may only say that old tests do not cover new code.
        if old.cases is None or (old.fault and not old.failing and self.files.redefines_the_gate):
            return old.failure if self._held or not self._before else None
        held_now = self._not_exempt(old.cases)
        # A test that failed, and passes only in its new form, has been weakened.
        worse = _count(held_now, *_FAILING) - _count(after.cases or (), *_FAILING)
        worse -= _count(self._held, CaseOutcome.SKIPPED)  # A strict `xfail` fails once its bug is mended.
        lost = _count(self._held, *_RAN) - _count(held_now, *_RAN)
        renamed = lost if self._has_only_new_ids(lost, held_now) else Counter()
        worse |= _count(self._held, CaseOutcome.PASSED) - _count(held_now, CaseOutcome.PASSED) - renamed
        worse |= lost - renamed
        if failing := [case for case in old.failing if case.id in worse]:
            return old.blame(failing)
        return Failure("gate", f"the gate `{old.gate.title}` does not run {_names(worse)}") if worse else None

    def gained(self, after: GateRun) -> int:
        """Return how many more tests pass than before, which may be negative."""
        return count_passed(cases_of(after)) - count_passed(self._before)

    def vanished(self, after: GateRun) -> list[str]:
        """Return the ids of the tests that ran before and no longer do."""
        return sorted(_count(self._before, *_RAN) - _count(after.cases or (), *_RAN))

    def _has_only_new_ids(self, lost: Counter[str], now: list[Case]) -> bool:
        """Say whether the same test files yield a passing test for each lost one, as when an id holds a line number.

        Tests in added files do not count, and one that failed must be made up for in its own file.
        """
        appeared = _count(now, CaseOutcome.PASSED) - _count(self._before, *CaseOutcome)
        added = set(self.files.added)
        new = [case for case in now if case.id in appeared and added.isdisjoint(self.files.files_of(case) or added)]
        failed = Counter(case.place for case in self._held if case.id in lost and case.is_failing)
        return len(new) >= lost.total() and failed <= Counter(case.place for case in new)

    def _new_failures(self, after: GateRun) -> list[Case]:
        """Return the tests that newly fail, except those that appear because their file can now be collected."""
        appeared = self._appeared(after)
        cleared = self._cleared_collection_errors(after)
        files = self.files.files_of_all(cleared)
        ran_before = _count(self._before, *_RAN)
        new = _count(after.failing, *_FAILING) - _count(self._before, *_FAILING)

        def has_appeared(case: Case) -> bool:
            is_new_test = case.outcome == CaseOutcome.FAILED and appeared[case.id] >= new[case.id]
            own = self.files.files_of(case)
            # Unless it is told to go on, pytest runs no test at all while any file cannot be collected.
            return bool(cleared) and is_new_test and (not own or not files.isdisjoint(own) or not ran_before)

        return [case for case in after.failing if case.id in new and not has_appeared(case)]

    def _dropped_files(self, after: GateRun) -> Counter[str]:
        """Return the files that could not be collected before, and now yield neither an error nor a test."""
        cleared = self._not_exempt(self._cleared_collection_errors(after))
        if not cleared or self.files.altered or not _count(after.cases or (), *_RAN):
            return Counter()
        appeared = self._appeared(after)
        new = [self.files.files_of(case) for case in after.cases or () if case.id in appeared]
        yielding = {file for files in new for file in files}
        return Counter(case.id for case in cleared if all(new) and yielding.isdisjoint(self.files.files_of(case)))

    def _appeared(self, after: GateRun) -> Counter[str]:
        return _count(after.cases or (), *CaseOutcome) - _count(self._before, *CaseOutcome)

    def _cleared_collection_errors(self, after: GateRun) -> list[Case]:
        """Return the earlier collection errors that `after` no longer has."""
        still = _count(after.failing, CaseOutcome.UNCOLLECTED)
        return [case for case in self._before if case.outcome == CaseOutcome.UNCOLLECTED and case.id not in still]

    def _not_exempt(self, cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if not self.files.is_exempt(case)]


def lost_gains(before: Runs, alone: Runs, together: Runs) -> Iterator[str]:
    """Yield the tests that pass with a change alone, but neither without it nor together with other changes."""
    for gate, run in alone.items():
        others = cases_of(before.get(gate), together.get(gate))
        yield from _count(run.cases or (), CaseOutcome.PASSED).keys() - _count(others, CaseOutcome.PASSED).keys()


def _count(cases: Iterable[Case], *outcomes: CaseOutcome) -> Counter[str]:
    return Counter(case.id for case in cases if case.outcome in outcomes)


def _names(ids: Iterable[str]) -> str:
    return listing(sorted(ids))
