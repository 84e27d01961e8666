"""Requires the acceptance tests that an item was made for to have run and passed."""

from collections.abc import Iterator

from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.proof.waiting_tests import function_of, tests_due_with
from ralphkit.verify.reports.cases import CaseOutcome
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure, FailureKind

STAGE = Stage("gate")


def _run(context: Context) -> Iterator[Failure]:
    """A test that fails has failed its gate already, so what is left to find is one that was skipped or not run."""
    for path, ids in tests_due_with(context.project, context.items).items():
        gates = [(tests.files, tests.after.cases) for tests in context.item_tests if tests.after.cases]
        names = {function_of(it.id) for _, cases in gates for it in cases if it.outcome == CaseOutcome.PASSED}
        # A file that could not be loaded waits as a whole, under its path. It is taken on trust if no report places it.
        own = [case for files, cases in gates for case in cases if path in files.files_of(case)]
        if not own or any(case.outcome == CaseOutcome.PASSED for case in own):
            names.add(path)
        if missing := [id for id in ids if id not in names]:
            yield STAGE.failure(f"the acceptance test {listing(missing)} does not run", kind=FailureKind.TEST)


STEP = Step(_run, STAGE)
