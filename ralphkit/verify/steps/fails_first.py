"""Runs a change's own tests on the old code, where at least one of them has to fail."""

from collections.abc import Iterator
from dataclasses import replace

from ralphkit.project.settings.keys import Settings
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_commands import is_a_linter
from ralphkit.verify.proof.evidence import Proof
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage(
    "proof",
    label="unproven",
    advice=(
        "The gates passed, but would pass on wrong code too. Add tests that assert the exact results which the spec "
        "asks for, and mend the code if they fail."
    ),
    # The code may well be right, and lack only its tests.
    repeat_is_a_dead_end=False,
)
_NO_TESTS = "No gate runs tests, so changes to source files are not proved."
_NO_REPORT = (
    "No gate reports each test, so changes to source files are not proved. `ralphkit doctor` says how to get a report, "
    "and `proof: require` goes by exit codes."
)


def _run(context: Context) -> Iterator[Failure]:
    if context.kind or not context.project.settings.gates or not context.changed_code.edits:
        return
    if obstacle := _obstacle(context):
        context.proof = Proof(obstacle=obstacle)
        return
    own, failing = [tests for tests in context.item_tests if tests.are_any], list[str]()
    with context.commands.reporting(STAGE.name, "fails first") as result:
        if own:
            old_code = context.changed_code.old_code()
            failing = [id for tests in own for id in tests.failing_on(old_code)]
            context.workspace.restore(context.change)
        result.passed, result.output = bool(failing), "\n".join(failing)
        result.warning = "" if failing else warning_if_allowed(context, "No test fails first.")
    context.proof = Proof(tuple(failing))
    if not failing:
        paths = listing([edit.path for edit in context.changed_code.edits], 3)
        why = "its tests pass on the old code too" if own else "it brings no test"
        places = (f"{place}: no test fails without this change" for place in context.changed_code.places()[:20])
        yield from unproven(context, f"no test fails without the change to {paths}: {why}", "\n".join(places))


def _obstacle(context: Context) -> str:
    settings = context.project.settings
    if all(map(is_a_linter, settings.gates)):
        return _NO_TESTS
    lacks_reports = context.item_tests and not any(tests.after.cases for tests in context.item_tests)
    return _NO_REPORT if lacks_reports and settings.proof == "report" else ""


def unproven(context: Context, objection: str, detail: str) -> Iterator[Failure]:
    """Record that the change is unproven, and fail it if the settings require proof."""
    context.proof = replace(context.proof or Proof(), objection=objection)
    if context.project.settings.proof == "require":
        yield STAGE.failure(objection, detail)


def warning_if_allowed(context: Context, finding: str) -> str:
    """Return the warning for a finding that leaves the change unproven, or an empty string if that fails it."""
    return "" if context.project.settings.proof == "require" else f"{finding} `proof: report` lets it pass unproven."


def is_wanted(settings: Settings) -> bool:
    return settings.proof != "off"


STEP = Step(_run, STAGE, is_wanted, runs_on_landing=False)
