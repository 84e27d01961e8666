"""Ticks a step that only says to run the tests, since the gates do that, and a session would change nothing."""

from ralphkit.build.item_work import ItemWork
from ralphkit.events import Notice
from ralphkit.planning.plan_commits import still_open


def tick_if_the_gates_show_it(work: ItemWork, base: str) -> bool:
    """Tick the items if they ask for nothing else and every gate is green on `base`. Say whether that was so."""
    job, project, steering = work.job, work.project, work.job.run.steering
    if not project.needs_no_session(work.items):
        return False
    runs = job.run.baseline.measure(job.commands(project), project, base, project.settings.gates)
    if any(run.failure for run in runs):
        return False

    def commit() -> None:
        plan = (current := steering.sync()).plan
        items = [now for item in work.items if (now := still_open(plan, item))]
        if current.needs_no_session(items) and (closed := plan.closed_by(*items)):
            steering.commit_plan(plan.format.tick(plan, closed), f"tick {work.ids}, as the gates pass", ticked=closed)
            job.emit(Notice(f"Ticked {work.ids} with no session: it only runs the tests, and every gate is green."))

    steering.transact(commit)
    return True
