"""The gates on the branch itself: before any money is spent, and before exit 0."""

from dataclasses import dataclass

from ralphkit.errors import NeedsPerson
from ralphkit.events import Notice, PhaseStarted
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure
from ralphkit.loop.land import add_items
from ralphkit.loop.run import Run
from ralphkit.loop.setup import prepare
from ralphkit.project.plan import Field, Item
from ralphkit.project.settings import Gate
from ralphkit.system.repository import Change
from ralphkit.text import clip, listing

_REPAIR = "Repair what fails on"


@dataclass(frozen=True)
class RedGate:
    gate: Gate
    failure: Failure
    names_failing_tests: bool


def check_base(run: Run, repair: bool) -> list[RedGate]:
    """Returns the gates that `--repair` is to mend."""
    red = _red_gates(run, "Checking the base commit")
    if repair:
        return red
    if unexplained := [each for each in red if not each.names_failing_tests]:
        raise stop_at(
            "Before any session",
            unexplained,
            "If it passes in your checkout, the workspace lacks something: see `setup`, `copy` and `sandbox` in "
            "ralphkit.yaml. If the code is at fault, run `ralphkit build --repair`.",
        )
    if red:
        names = listing([each.gate.title for each in red])
        run.emit(Notice(f"Tests already fail in {names}. No item lands until they pass; `--repair` puts that first."))
    return []


def check_in_fresh_workspace(run: Run) -> list[RedGate]:
    """A workspace that has been used may hold ignored files without which the gates fail."""
    run.workspace.wipe()
    return _red_gates(run, "Last check, in a fresh workspace")


def add_repair_item(run: Run, red: list[RedGate]) -> str | None:
    """Returns the id of the open item that mends them, unless the plan has had one for this commit before."""
    plan = run.steering.project.plan
    if earlier := next((item for item in plan.ready() if item.title.startswith(_REPAIR)), None):
        return earlier.id
    names = listing([each.gate.title for each in red])
    checks = [Field("check", each.gate.run) for each in red if each.gate.paths and "\n" not in each.gate.run]
    item = Item(
        f"{_REPAIR} {run.steering.head[:7]}: {names}",
        fields=tuple(checks),
        notes=("- The gates must pass in a fresh clone, with no file that git ignores.",),
    )
    return next((added.id for added in add_items(run, [item], first=True)), None)


def stop_at(when: str, red: list[RedGate], remedy: str) -> NeedsPerson:
    failure = Failure.of_all([each.failure for each in red])
    return NeedsPerson(f"{when}, {failure.reason}:\n\n{clip(failure.detail, 3000)}\n\n{remedy}")


def _red_gates(run: Run, phase: str) -> list[RedGate]:
    project, head = run.steering.project, run.steering.head
    if not project.settings.gates:
        return []
    run.emit(PhaseStarted(phase))
    commands = Commands(run.workspace, project.settings, run.emit)
    prepare(commands, project, Change(head, head))
    return [
        RedGate(gate, failure, commands.reported_failing_tests(gate))
        for gate in project.settings.gates
        if (failure := commands.gate(gate))
    ]
