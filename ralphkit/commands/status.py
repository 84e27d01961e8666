"""Implements `status`, which reads where the plan stands without loading the specs or the signs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ralphkit.commands.review.queue import ReviewQueue
from ralphkit.cost import Cost
from ralphkit.errors import InputError, RalphkitError
from ralphkit.events import Remark, now
from ralphkit.journal.landed_changes import LandedChange
from ralphkit.journal.reader import Journal
from ralphkit.journal.waits import Wait
from ralphkit.project.drift.lock import Lock
from ralphkit.project.layout import OWN_PLAN, plan_named, refuse_unchosen_plans
from ralphkit.project.markdown import without_conflict
from ralphkit.project.plan.checks import require_items
from ralphkit.project.plan.formats import format_of, parse_plan
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan_loading import load_plan, require_an_open_change
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings
from ralphkit.system.git.repository import Repository
from ralphkit.system.project_files import ProjectFiles
from ralphkit.system.state.control import Control
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.hints import waiting_hints
from ralphkit.workspace.homes import homes_in, noted_size

_KILLED = "The last build was killed. Run it again."


@dataclass(frozen=True)
class ProjectStatus:
    plan: Plan
    # This is what all runs in this checkout have cost.
    cost: Cost
    # These two have not been seen in a review.
    remarks: list[Remark]
    unseen: list[LandedChange]
    # This sentence says what is running, or else how the last build ended. It is None after exit 0.
    last_build: str | None
    run_state: str
    waits: list[Wait]
    hints: list[str]
    # This is what the workspaces of all projects took when their last runs ended.
    workspace_bytes: int = 0


def read_status(file: Path | None) -> ProjectStatus:
    """Return the status of the project's plan, or of `file`, which is read by itself."""
    repository = Repository.around(Path.cwd())
    root = repository.root if repository else Path.cwd()
    files = ProjectFiles(Path.cwd() if file else root, is_checkout=not file)
    settings = None if file else load_settings(root, files=files)
    name = settings.plan if settings else str(file)
    size = sum(noted_size(home) or 0 for home in homes_in([settings.workspaces_folder if settings else None]))
    state = StateFolder(root)
    run_state = Control(state).run_state()
    # It takes all events to tell what a run is waiting for.
    journal = Journal.summary_of(state) if run_state == "idle" else Journal().catch_up(state)

    def status_with(plan: Plan) -> ProjectStatus:
        queue = ReviewQueue(repository, plan, journal) if repository and not file else None
        return replace(status_of(state, plan, journal, run_state, queue), workspace_bytes=size)

    if not (files.is_file(name) or (files.root / name).exists()):
        if state.journal.exists() and not file:  # `loop` needs no plan, and `build` may be writing one.
            return status_with(Plan(name, "", format_of(name)))
        if settings and name == OWN_PLAN:
            require_an_open_change(files, settings)
            refuse_unchosen_plans(files, SETTINGS_FILE)
        raise InputError(name, None, "there is no such plan. `ralphkit plan` writes one from your specs.")
    plan = load_plan(files, settings) if settings else parse_plan(name, without_conflict(name, files.read_exact(name)))
    if not plan.items and (file or not (Lock.load(root).pruned or run_state != "idle")):
        require_items(plan)
    return status_with(plan)


def is_a_tools_plan(name: str) -> bool:
    """Say whether `--plan` names a plan of the project that another tool keeps, and not just some file to read."""
    with suppress(RalphkitError):
        return format_of(plan_named(ProjectFiles(Repository.root_around(Path.cwd())), name)).is_another_tools
    return False


def status_of(
    state: StateFolder, plan: Plan, journal: Journal, run_state: str, queue: ReviewQueue | None
) -> ProjectStatus:
    """Gather a plan's status. A file that `--plan` has named has no `queue`, and no build says anything about it."""
    return ProjectStatus(
        plan=plan,
        cost=journal.cost if state.journal.exists() else Cost.of(None),
        remarks=queue.unseen_remarks if queue else [],
        unseen=queue.unseen if queue else [],
        last_build=_last_build(journal, run_state, plan) if queue else None,
        run_state=run_state,
        waits=journal.waits.at(now()) if queue and run_state != "idle" else [],
        hints=list(waiting_hints(state, plan=plan.path).values()),
    )


def _last_build(journal: Journal, run_state: str, plan: Plan) -> str | None:
    if run_state != "idle":
        once = ", or will be once its current attempts have ended" * (run_state == "paused")
        return f"A {journal.command if journal.command in ('build', 'loop') else 'run'} is {run_state}{once}."
    own = (run for run in journal.runs if run.started.get("plan", plan.path) == plan.path)
    if not (builds := [run for run in own if run.started["command"] == "build"]):
        return None
    if not (finished := builds[-1].finished):
        return _KILLED
    first_line = finished["message"].partition("\n")[0]
    return f"The last build ended with exit {finished['exit_code']}: {first_line}" if finished["exit_code"] else None
