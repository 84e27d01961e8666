"""Runs the gates on the branch itself: before any money is spent, and again before exit 0."""

from ralphkit.events import Notice, PhaseStarted
from ralphkit.planning.plan_commits import add_items
from ralphkit.project.plan.item import Field, Item
from ralphkit.run.job import Job
from ralphkit.run.run import Run
from ralphkit.run.verifying import stop_at
from ralphkit.text import clip, listing, one_line
from ralphkit.verify.gates.gate_run import GateRun, cases_of, errors_of
from ralphkit.verify.reports.tally import SKIP_REMEDY, tally, why_tests_skip

# A repair item is known by this note. A title could be anyone's, and a commit-msg hook may have it changed.
_REPAIR_NOTE = "The gates must pass in a fresh clone, with no file that git ignores."


def check_base(run: Run, repair: bool, command: str) -> list[GateRun]:
    """Run the gates before the first session, and return the red ones if `--repair` is to mend them.

    Without `--repair`, a gate is left out if an earlier run has seen it green on this code, and a red gate that names
    no failing test ends the run.
    """
    red = _red_among(runs := _run_gates(run, "Checking the base commit", may_recall=not repair))
    # A gate that was left out, and has no tests, may build what the red one needs.
    if red and any(each.is_recalled and not each.cases for each in runs):
        red = _red_among(runs := _run_gates(run, "Checking it again, with every gate"))
    # The fault may be in the workspace, such as a damaged dependency.
    if red and (workspace := Job(run).workspace).is_from_earlier_run and not all(each.failing for each in red):
        workspace.wipe()
        red = _red_among(runs := _run_gates(run, "Checking it again, in a fresh workspace"))
    cases = cases_of(*(each for each in runs if not each.is_recalled))
    if reasons := why_tests_skip(cases):
        run.emit(Notice(f"Of the tests, {tally(cases)}. They skip: {reasons}. {SKIP_REMEDY}"))
    if repair:
        return red
    if unexplained := [each for each in red if not each.failing]:
        raise stop_at(
            "Before any session",
            unexplained,
            "If it passes in your checkout, the workspace lacks something: see `setup`, `copy` and `sandbox` in "
            f"ralphkit.yaml. If the code is at fault, run `ralphkit {command} --repair`.",
        )
    if red:
        names = listing([case.id for each in red for case in each.failing])
        rule = "An item lands if no other fails, and more pass or its `check` does."
        errors = clip("\n".join(map(errors_of, red)), 1500)
        run.emit(Notice(f"Tests already fail: {names}. {rule}\n{errors}".rstrip()))
    return []


def check_in_fresh_workspace(run: Run) -> list[GateRun]:
    """Run the gates in a new workspace, and return the red ones.

    A workspace that has been used may hold ignored files without which the gates fail.
    """
    (workspace := Job(run).workspace).wipe()
    if red := _red_among(_run_gates(run, "Last check, in a fresh workspace")):
        workspace.wipe()  # What the gates have left could make a repair pass that mends nothing.
    return red


def add_repair_item(run: Run, red: list[GateRun]) -> str | None:
    """Return the id of an open item that mends the red gates, adding one to the plan if need be.

    Return None if the plan has had such an item for this commit before.
    """
    plan = run.steering.project.plan
    if earlier := next(filter(is_repair, plan.ready()), None):
        return earlier.id
    names = listing([each.gate.title for each in red])
    checks = [Field("check", each.gate.run) for each in red if each.gate.paths and "\n" not in each.gate.run]
    item = Item(
        f"Repair what fails on {run.steering.head[:7]}: {names}",
        fields=(*checks, Field("kind", "chore")),
        notes=(
            f"- {_REPAIR_NOTE}",
            *(f"- Now {one_line(each.failure.reason)}." for each in red if each.failure),
        ),
    )
    return next((added.id for added in add_items(run.steering, run.emit, [item], first=True, may_grant=True)), None)


def is_repair(item: Item) -> bool:
    return any(_REPAIR_NOTE in note for note in item.notes[:1])


def _run_gates(run: Run, phase: str, may_recall: bool = False) -> list[GateRun]:
    project, head = run.steering.project, run.steering.head
    if not project.settings.gates:
        return []
    run.emit(PhaseStarted(phase))
    commands = Job(run).commands(project)
    recalled = run.baseline.recall(commands, project, head) if may_recall else {}
    others = [gate for gate in project.settings.gates if gate not in recalled]
    return [*recalled.values(), *(run.baseline.measure(commands, project, head, others) if others else ())]


def _red_among(runs: list[GateRun]) -> list[GateRun]:
    return [each for each in runs if each.failure]
