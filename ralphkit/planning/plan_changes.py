"""Committing a new version of the plan, and telling what differs."""

from collections.abc import Sequence

from ralphkit.events import Planned
from ralphkit.project.drift.lock import Lock
from ralphkit.project.plan.plan import Plan
from ralphkit.run.run import Run


def commit_changes(run: Run, goal: str, subject: str, new: Plan, written: Sequence[str], lock: Lock) -> None:
    old = run.steering.project.plan
    added = [item.id for item in new.items if item.id not in old.by_id]
    dropped = [item.id for item in old.items if item.id not in new.by_id]
    kept = (item for item in new.items if item.id in old.by_id)
    changed = [item.id for item in kept if item.to_markdown() != old.by_id[item.id].to_markdown()]
    tally = f"{len(added)} added, {len(changed)} changed, {len(dropped)} dropped"
    run.steering.commit_plan(new, f"{subject} ({tally})", written, lock)
    titles = {id: (new.by_id.get(id) or old.by_id[id]).title for id in (*added, *changed, *dropped)}
    run.emit(Planned(goal, added, changed, dropped, titles, new.counts))
