"""Runs the tests as they were on the changed code, so that weakening a test gains an agent nothing."""

from collections.abc import Iterator
from functools import partial

from ralphkit.events import Notice
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_commands import judging_patterns, scripts_of
from ralphkit.verify.gates.gate_run import run_with_one_retry
from ralphkit.verify.gates.judging_files import is_granted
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


def _gate_with_old_files(context: Context, gate: Gate) -> Iterator[Failure]:
    ratchet, before, after = context.ratchets[gate], context.baseline.get(gate), context.gate_runs[gate]
    files, is_repair = ratchet.files, bool(before and before.fault and not before.failing)
    new_tests, others = files.to_take_out(after.cases or (), needs_helpers=is_repair or files.uses_a_grant)
    # A gate that could not run before may have needed the added files, so they stay if it now reports tests.
    if suspects := [*files.altered, *([] if is_repair and after.cases else others)]:
        old = _put_back(context, suspects, [] if is_repair else new_tests)
        objection, reset = partial(ratchet.against_old_tests, after=after), partial(context.workspace.restore, old)
        if failure := objection(run_with_one_retry(context.commands, gate, before, objection, reset)):
            yield _failure_without(suspects, failure)


def _check_with_old_script(context: Context, check: str) -> Iterator[Failure]:
    edits, patterns = (
        context.repository.edits(context.change, renames=False),
        judging_patterns(context.project.settings),
    )
    altered = {edit.path for edit in edits if edit.old_blob and not is_granted(edit.path, context.grants)}
    if suspects := [path for path in sorted(altered & scripts_of(check)) if matches(patterns, [path])]:
        _put_back(context, suspects, [])
        if failure := context.commands.check(check):
            yield _failure_without(suspects, failure)


def _put_back(context: Context, suspects: list[str], others: list[str]) -> Change:
    """Make the workspace hold the change with these files as they were before it."""
    context.commands.emit(Notice(f"Checking again without the change to {listing(suspects, 3)}."))
    old = context.repository.without(context.change, [*suspects, *others])
    context.workspace.restore(old)
    return old


def _failure_without(paths: list[str], failure: Failure) -> Failure:
    reason = f"without the change to {listing(paths)}, {failure.reason}"
    return STAGE.failure(reason, failure.detail, failure.kind or FailureKind.TEST)


STEP = Step(_run, STAGE)
