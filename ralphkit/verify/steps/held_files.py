"""Runs the tests and scripts that earlier items have altered, in the forms that they are held in."""

from collections.abc import Iterator
from functools import partial

from ralphkit.events import Notice, Remark
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.failing_tests import weakened
from ralphkit.verify.gates.gate_commands import scripts_of
from ralphkit.verify.gates.gate_run import GateRun, cases_of, run_with_one_retry
from ralphkit.verify.old_runs import run_old_forms
from ralphkit.verify.reports.cases import Case, CaseOutcome
from ralphkit.verify.step import Step
from ralphkit.verify.steps.old_tests import STAGE
from ralphkit.workspace.failure import Failure, FailureKind


def _run(context: Context) -> Iterator[Failure]:
    forms = context.old_forms
    if lacking := sorted(context.project.lock.held.keys() & forms.held.keys() - forms.earlier.keys()):
        context.remarks.append(
            Remark("held", None, f"This clone lacks the old form of {listing(lacking)}, so it was not run")
        )
    # A test that no gate has any more was removed by a person, or under a grant.
    known = {case.id for case in cases_of(*context.baseline.values(), *context.gate_runs.values())}
    if known:
        forms.release_tests({id for file in forms.earlier.values() for id in file.tests} - known)
    for gate, after in context.gate_runs.items():
        yield from _held_tests(context, gate, after) if after.cases else _held_scripts(context, gate)
    for check in context.checks:
        if paths := [path for path, file in forms.earlier.items() if path in scripts_of(check) and not file.tests]:
            _put_back(context, paths)
            if failure := context.commands.check(check):
                yield failure_as_held(paths, failure)


def _held_scripts(context: Context, gate: Gate) -> Iterator[Failure]:
    """Run a gate that has no report with its old scripts. Nothing else would show that the new ones test less."""
    if paths := list(filter(context.ratchets[gate].files.is_script, context.old_forms.earlier)):
        run = run_with_one_retry(context.commands, gate, None, lambda run: run.failure, _put_back(context, paths))
        if run.failure:
            yield failure_as_held(paths, run.failure)


def _held_tests(context: Context, gate: Gate, after: GateRun) -> Iterator[Failure]:
    """Once a held test no longer fails in its new form, require it to pass in its old form too, and release it."""
    forms, files, before = context.old_forms, context.ratchets[gate].files, context.baseline.get(gate)
    ids = {id for file in forms.earlier.values() for id in file.tests}
    own = [case for case in cases_of(before, after) if case.id in ids]
    forms.release_tests(granted := {case.id for case in own if files.is_exempt(case)})
    waiting = {case.id for case in after.cases or () if case.outcome != CaseOutcome.PASSED}
    if not (due := {case.id for case in own} - granted - waiting):
        return
    paths = [path for path, file in forms.earlier.items() if due.intersection(file.tests) and path in forms.held]
    objection = partial(_still_failing, context, after, due)
    old = run_old_forms(context, gate, _put_back(context, paths), objection, [it for it in own if it.id in due])
    if failure := objection(old):
        yield failure_as_held(paths, failure)
        return
    # A file that can now be collected may turn out to have tests that still fail.
    still_failing = {case.id for case in _with_ids(context, old, due) if case.is_failing} & waiting
    for path in paths:
        forms.hold(path, tests=still_failing)
    forms.release_tests(due - still_failing)


def _still_failing(context: Context, after: GateRun, ids: set[str], old: GateRun) -> Failure | None:
    if old.cases is None:
        return old.failure
    if cases := weakened(_with_ids(context, old, ids), after):
        return old.blame(cases)
    absent = sorted(id for id in ids if not _with_ids(context, old, {id}))
    return Failure("gate", f"the gate `{old.gate.title}` does not run {listing(absent)}") if absent else None


def _with_ids(context: Context, run: GateRun, ids: set[str]) -> list[Case]:
    """Return the tests with these ids. The id of a file that could not be collected stands for all tests in it."""
    files_of = context.ratchets[run.gate].files.files_of
    gone = ids - {case.id for case in run.cases or ()}
    files = {file for id in gone for file in files_of(Case(id, CaseOutcome.UNCOLLECTED, id))}
    return [
        case for case in run.cases or () if case.id in ids or (files and files.intersection(files_of(case) or files))
    ]


def _put_back(context: Context, paths: list[str]) -> Change:
    names = listing(paths, 3)
    context.commands.emit(Notice(f"Checking again with the old form of {names}.", old_forms=names))
    context.workspace.restore(old := context.old_forms.as_held(paths))
    return old


def failure_as_held(paths: list[str], failure: Failure) -> Failure:
    reason = f"with {listing(paths)} as it was before an item changed it, {failure.reason}"
    return STAGE.failure(reason, failure.detail, failure.kind or FailureKind.TEST)


STEP = Step(_run, STAGE)
