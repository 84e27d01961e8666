"""Runs the gates that a change concerns, and holds their tests to what they did before it."""

from collections.abc import Iterator, Sequence

from ralphkit.events import Remark
from ralphkit.system.git.trees import Edit
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_choice import concerns
from ralphkit.verify.gates.gate_run import run_with_one_retry
from ralphkit.verify.gates.judging_files import JudgingFiles, is_granted
from ralphkit.verify.gates.ratchet import Ratchet
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    settings, change = context.project.settings, context.change
    edits = context.repository.edits(change, renames=False)
    failures: list[Failure] = []
    for gate in settings.gates:
        if not concerns(context.repository, context.project, gate, change, before := context.baseline.get(gate)):
            continue
        known = before.cases or () if before else ()
        files = JudgingFiles(context.repository, settings, gate, change.base, edits, context.grants, known)
        ratchet = context.ratchets[gate] = Ratchet(before, files)
        run = context.gate_runs[gate] = run_with_one_retry(
            context.commands, gate, before, ratchet.against_change, change
        )
        failures += filter(None, [ratchet.against_change(run)])
    context.remarks += _remarks(context, edits)
    yield from failures or (*_red_without_progress(context), *_dropped_by_renaming(context))


def _red_without_progress(context: Context) -> Iterator[Failure]:
    """Let a gate stay red only if more tests pass than before, or an item's own `check` vouches for the change.

    Tests are counted over all gates, or two that are both red would hold each other back.
    """
    gained = sum(context.ratchets[gate].gained(run) for gate, run in context.gate_runs.items())
    if gained <= 0 and not context.checks:
        for red in filter(None, (run.failure for run in context.gate_runs.values())):
            yield Failure("ratchet", f"no more tests pass than before, and {red.reason}", red.detail, red.kind)


def _dropped_by_renaming(context: Context) -> Iterator[Failure]:
    """A refactoring may rename a test, but not so that its runner no longer finds it."""
    for gate, run in context.gate_runs.items() if context.renamed_tests and not context.rewrites else ():
        if (ratchet := context.ratchets[gate]).gained(run) < 0:
            lost = listing(ratchet.vanished(run))
            yield Failure("old_tests", f"fewer tests pass in the gate `{gate.title}`, which no longer runs {lost}")


def _remarks(context: Context, edits: Sequence[Edit]) -> Iterator[Remark]:
    id, grants = context.item_id, context.rewrites
    if rewritten := [edit.path for edit in edits if edit.old_blob and is_granted(edit.path, grants)]:
        yield Remark("rewritten", id, f"Rewrote {listing(rewritten)} under `rewrites`")
    if vanished := [name for gate, run in context.gate_runs.items() for name in context.ratchets[gate].vanished(run)]:
        yield Remark("vanished", id, f"No longer runs {listing(vanished)}")


STEP = Step(_run, Stage("gate"))
