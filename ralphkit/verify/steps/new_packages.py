"""Tests the packages of a workspace that have no gate, since they had no tests when the settings were written."""

from collections.abc import Iterator

from ralphkit.errors import InputError
from ralphkit.events import Remark
from ralphkit.languages import PRESETS
from ralphkit.languages.survey import Survey
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_commands import folder_of
from ralphkit.verify.gates.gate_run import run_gate, run_with_one_retry
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    for gate in _missing_gates(context, context.change.tree):
        run = run_with_one_retry(context.commands, gate, None, lambda each: each.failure, context.change)
        if run.failure and not _fails_without_the_change(context, gate):
            yield run.failure
        text = f"{folder_of(gate)} has no gate in ralphkit.yaml, so a lost test would go unnoticed. Add `{gate.run}`."
        context.remarks.append(Remark("ungated", context.item_id, text))
        context.extra_gate_runs.append(run)


def _missing_gates(context: Context, tree: str) -> list[Gate]:
    """Return the gates that `init` would write for the packages which the change concerns, and the settings lack."""
    survey, gates = Survey(context.workspace.path, list(context.repository.blobs(tree))), context.project.settings.gates
    presets = (preset for preset in PRESETS.values() if survey.find(*preset.marks))
    try:
        suggested = [gate for preset in presets for gate in preset.toolchain(survey).gates if gate.paths]
    except InputError:  # A manifest that does not parse is for `setup` and the gates to refuse.
        return []
    concerned = (gate for gate in suggested if matches(gate.paths, context.paths))
    found = (Gate(gate.run, gate.name, junit=gate.junit, output=gate.output, only=gate.only) for gate in concerned)
    return [gate for gate in found if all(folder_of(gate) != folder_of(it) and gate.name != it.name for it in gates)]


def _fails_without_the_change(context: Context, gate: Gate) -> bool:
    """The user may have left a package out just because it is red."""
    context.workspace.restore(Change.at(context.change.base))
    try:
        return gate in _missing_gates(context, context.change.base) and bool(run_gate(context.commands, gate).failure)
    finally:
        context.workspace.restore(context.change)


STEP = Step(_run, Stage("gate"), is_wanted=lambda settings: settings.new_packages)
