"""Runs the tests as they were on the changed code, so that weakening a test gains an agent nothing."""

from collections.abc import Iterable, Iterator
from functools import partial

from ralphkit.events import Notice
from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches
from ralphkit.project.plan.item import State
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.failing_tests import hold_failing_tests, rewritten_while_failing, weakened_while_skipped
from ralphkit.verify.gates.gate_commands import judging_patterns, scripts_of
from ralphkit.verify.gates.gate_run import cases_of, run_with_one_retry
from ralphkit.verify.old_runs import run_old_forms
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure, FailureKind

STAGE = Stage(
    "old_tests",
    label="old tests",
    advice="The tests as they were must pass on your code. Put them back, and mend the code.",
    is_appealed_at_once=True,
)


def _run(context: Context) -> Iterator[Failure]:
    for gate in context.gate_runs:
        yield from _gate_with_old_files(context, gate)
    for check in context.checks:
        yield from _check_with_old_script(context, check)
    waiting = (item for item in context.project.plan.items if item.state != State.DONE and item not in context.items)
    later_checks = {check for item in waiting for check in item.values("check")} if context.old_forms.altered else set()
    for path in _scripts_among(context, context.old_forms.altered, later_checks):
        context.old_forms.hold(path)


def _gate_with_old_files(context: Context, gate: Gate) -> Iterator[Failure]:
    ratchet, before, after = context.ratchets[gate], context.baseline.get(gate), context.gate_runs[gate]
    files, is_repair = ratchet.files, bool(before and before.fault and not before.failing)
    new_tests, others = files.to_take_out(after.cases or (), needs_helpers=is_repair or files.uses_a_grant)
    # A gate that could not run before may have needed the added files, so they stay if it now reports tests.
    if suspects := [*files.altered, *([] if is_repair and after.cases else others)]:
        objection = partial(ratchet.against_old_tests, after=after)
        taken_out = [] if is_repair else new_tests
        run = run_old_forms(context, gate, _put_back(context, suspects, taken_out), objection, cases_of(before))
        # A build file or a module may list the new files, so that nothing compiles without them.
        listed = [path for path in (*suspects, *taken_out) if path in files.added and _may_be_listed(path)]
        if listed and after.cases and run.cases is None:
            old = context.old_forms.before_the_change(it for it in (*suspects, *taken_out) if it not in listed)
            context.workspace.restore(old)
            run = run_with_one_retry(context.commands, gate, before, objection, old)
        failure = objection(run) or rewritten_while_failing(context, gate, run)
        if failure := failure or weakened_while_skipped(context, gate, run):
            yield _failure_without(suspects, failure)
        elif after.cases:
            hold_failing_tests(context, gate, run)
        elif not is_repair:
            for path in filter(files.is_script, files.altered):
                context.old_forms.hold(path)


def _may_be_listed(path: str) -> bool:
    return is_source(path) and not matches(ALL_LANGUAGES.runner_files, [path])


def _check_with_old_script(context: Context, check: str) -> Iterator[Failure]:
    if suspects := _scripts_among(context, context.old_forms.altered, [check]):
        _put_back(context, suspects, [])
        if failure := context.commands.check(check):
            yield _failure_without(suspects, failure)


def _scripts_among(context: Context, paths: Iterable[str], checks: Iterable[str]) -> list[str]:
    """Return the paths that these checks run as their own scripts. Any other that they run is the code under test."""
    scripts = {script for check in checks for script in scripts_of(check)}
    return [path for path in paths if path in scripts and matches(judging_patterns(context.project.settings), [path])]


def _put_back(context: Context, suspects: list[str], others: list[str]) -> Change:
    """Make the workspace hold the change with these files as they were before it."""
    names = listing(suspects, 3)
    context.commands.emit(Notice(f"Checking again without the change to {names}.", old_forms=names))
    old = context.old_forms.before_the_change([*suspects, *others])
    context.workspace.restore(old)
    return old


def _failure_without(paths: list[str], failure: Failure) -> Failure:
    reason = f"without the change to {listing(paths)}, {failure.reason}"
    return STAGE.failure(reason, failure.detail, failure.kind or FailureKind.TEST)


STEP = Step(_run, STAGE)
