"""Runs the last session of a plan that took several, which orders all their items and sees none of the specs."""

from ralphkit.events import Notice, PhaseStarted
from ralphkit.planning.brief import ordering_prompt
from ralphkit.planning.mandate import items_a_planner_may_edit
from ralphkit.planning.plan_commits import commit_plan_edit
from ralphkit.planning.reordering import put_in_order, read_order
from ralphkit.project.drift.records import lock_with_current_items
from ralphkit.project.plan.checks import find_problems
from ralphkit.prompts.promise import ends_with_promise
from ralphkit.run.job import Job
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change
from ralphkit.text import plural


def order_items(run: Run) -> bool:
    """Have a session order the planner's items and name duplicates. Return False if it gave no answer."""
    project = run.steering.sync()
    items = items_a_planner_may_edit(project.plan, project.lock)
    if len(items) < 2:
        return True
    run.emit(PhaseStarted(f"Putting {plural(len(items), 'item')} in one order"))
    job = Job(run)
    job.workspace.check_out(Change.at(run.steering.head), project.private_files)
    ended = job.sessions.run(project, ordering_prompt(project, items), "plan")
    order, duplicates = read_order(ended.result.message, items)
    before, edited = ([item.id for item in plan.roots] for plan in (project.plan, ended.plan))
    if not order and edited != before and sorted(edited) == sorted(before):  # Some agents would rather edit the file.
        order = edited
    run.steering.transact(lambda: _commit(run, order, duplicates))
    if not (answered := bool(order or duplicates or ends_with_promise(ended.result.message))):
        ruling = "The session named no order, so the items stay in that of the specs. `plan` asks again."
        run.emit(Notice(ruling, is_ruling=True))
    return answered


def _commit(run: Run, order: list[str], duplicates: dict[str, str]) -> None:
    project = run.steering.sync()
    items = items_a_planner_may_edit(project.plan, project.lock)
    after = project.with_plan(put_in_order(project.plan, items, order, duplicates), project.lock)
    written = [after.plan.by_id[item.id] for item in items if item.id in after.plan.by_id]
    if problem := next(find_problems(after, written), None):
        run.emit(Notice(f"No duplicates were merged, since then {problem.problem}"))
        after = project.with_plan(put_in_order(project.plan, items, order, None), project.lock)
    lock = lock_with_current_items(after, after.lock, after.lock.sections)
    commit_plan_edit(run.steering, run.emit, "order", "order the plan", after.plan, [item.id for item in items], lock)
