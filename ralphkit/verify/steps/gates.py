"""Runs the gates that a change concerns, and holds their tests to what they did before it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ralphkit.events import Remark
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.trees import Edit
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_choice import concerns
from ralphkit.verify.gates.gate_commands import is_a_linter
from ralphkit.verify.gates.gate_run import cases_of, run_with_one_retry
from ralphkit.verify.gates.judging_files import JudgingFiles, is_granted
from ralphkit.verify.gates.ratchet import Ratchet
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

# A gate is cheap if those after it are known to take this many times as long, and at least this many seconds.
_TIMES_AS_LONG, _LEAST_SECONDS_SAVED = 10, 5


def _run(context: Context) -> Iterator[Failure]:
    settings, change = context.project.settings, context.change
    edits = context.repository.edits(change, renames=False)
    failures: list[Failure] = []
    baseline = context.baseline
    due = [it for it in settings.gates if concerns(context.repository, context.project, it, change, baseline.get(it))]
    for number, gate in enumerate(due, 1):
        before = baseline.get(gate)
        files = JudgingFiles(context.repository, settings, gate, change.base, edits, context.grants, cases_of(before))
        ratchet = context.ratchets[gate] = Ratchet(before, files)
        run = context.gate_runs[gate] = run_with_one_retry(
            context.commands, gate, before, ratchet.against_change, change
        )
        if failure := ratchet.against_change(run):
            if _is_cheap(context, gate):
                failures.append(_with_what_is_left_out(failure, due[number:], context.checks))
                break
            failures.append(failure)
    context.remarks += _remarks(context, edits)
    yield from failures or (*_red_without_progress(context), *_dropped_by_renaming(context))


def has_stopped_early(context: Context) -> bool:
    """Say whether a cheap gate has failed the change, after which nothing more is run on it."""
    cheap = (run for gate, run in context.gate_runs.items() if _is_cheap(context, gate))
    return any(context.ratchets[run.gate].against_change(run) for run in cheap)


def _is_cheap(context: Context, gate: Gate) -> bool:
    gates = context.project.settings.gates
    later = sum(context.baseline[it].seconds for it in gates[gates.index(gate) + 1 :] if it in context.baseline)
    return is_a_linter(gate) or later >= max(_LEAST_SECONDS_SAVED, _TIMES_AS_LONG * context.gate_runs[gate].seconds)


def _with_what_is_left_out(failure: Failure, gates: Sequence[Gate], checks: Sequence[str]) -> Failure:
    later = f"the gate{'s' * (len(gates) > 1)} {listing([f'`{gate.title}`' for gate in gates])}" if gates else ""
    names = " and ".join(filter(None, [later, "the item's `check`" if checks else ""]))
    return replace(failure, reason=f"{failure.reason}, so {names} did not run") if names else failure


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
