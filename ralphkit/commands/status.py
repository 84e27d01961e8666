"""Reading where a project stands, without the rest of its steering files."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from ralphkit.errors import InputError
from ralphkit.events import Remark
from ralphkit.project.drift.lock import Lock
from ralphkit.project.markdown import without_conflict
from ralphkit.project.plan.checks import require_items
from ralphkit.project.plan.formats import format_of, parse_plan
from ralphkit.project.plan.item import State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.settings.loading import load_settings
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.control import Control
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.hints import waiting_hints
from ralphkit.system.user_files import read_exact

_KILLED = "The last build was killed. Run it again."


@dataclass(frozen=True)
class ProjectStatus:
    plan: Plan
    # Of all runs in this checkout.
    cost: float | None
    remarks: list[Remark]
    # What is going on, or else how the last build ended, unless it was with exit 0.
    last_build: str | None
    run_state: str
    hints: list[str]


def read_status(file: Path | None) -> ProjectStatus:
    repository = Repository.around(Path.cwd())
    root = repository.root if repository else Path.cwd()
    folder, name = (Path.cwd(), str(file)) if file else (root, load_settings(root).plan)
    state = StateFolder(root)
    if not (folder / name).exists():
        if state.journal.exists() and not file:  # `loop` needs none, and `build` may be writing it.
            return status_of(state, Plan(name, "", format_of(name)))
        raise InputError(name, None, "there is no such plan. `ralphkit plan` writes one from your specs.")
    plan = parse_plan(name, without_conflict(name, read_exact(folder, name)))
    if not plan.items and (file or not (Lock.load(root).pruned or state.is_in_use())):
        require_items(plan)
    status = status_of(state, plan)
    return replace(status, remarks=[], last_build=None) if file else status


def status_of(state: StateFolder, plan: Plan) -> ProjectStatus:
    run_state, hints = Control(state).run_state(), list(waiting_hints(state).values())
    return ProjectStatus(
        plan, state.total_cost(), _remarks(state, plan), _last_build(state, run_state), run_state, hints
    )


def _last_build(state: StateFolder, run_state: str) -> str | None:
    words, command = None, ""
    for event in state.events("run_started", "run_finished"):
        command = event.get("command", command)
        if command == "build" and event["event"] == "run_started":
            words = _KILLED
        elif command == "build" and event["exit_code"]:
            words = f"The last build ended with exit {event['exit_code']}: {event['message'].partition(chr(10))[0]}"
        elif command == "build":
            words = None
    return words if run_state == "idle" else f"A {command if command in ('build', 'loop') else 'run'} is {run_state}."


def _remarks(state: StateFolder, plan: Plan) -> list[Remark]:
    """Those of the last day of work. A proposal counts for as long as its item is blocked."""
    remarks, last_work = {}, datetime.min.replace(tzinfo=UTC)
    for event in state.events("remark", "attempt_started"):
        last_work = datetime.fromisoformat(event["time"])
        if event["event"] == "remark":
            remark = msgspec.convert(event, Remark)
            remarks[remark.item if remark.kind == "proposal" else str(remark)] = remark
    blocked = {item.id for item in plan.items if item.state == State.BLOCKED}

    def still_counts(remark: Remark) -> bool:
        if remark.kind == "proposal":
            return remark.item in blocked
        return last_work - datetime.fromisoformat(remark.time) < timedelta(days=1)

    return list(filter(still_counts, remarks.values()))
