"""Saves an edit that a command makes to the plan for a person, who commits it or leaves that to the next run."""

from pathlib import Path

from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.system.files import write_atomically


def save_plan(root: Path, project: Project, plan: Plan) -> None:
    """Write the plan and, if it is another tool's, what the lock keeps for it."""
    if plan.format.is_another_tools:
        # Save the baseline for drift too. It is read from the plan's last commit, and this edit leads to a newer one.
        lock = project.lock if project.has_new_baseline else Lock.load(root)
        write_atomically((root / LOCK_FILE).resolve(), lock.with_asides_of(plan).to_json())
    write_atomically((root / plan.path).resolve(), plan.text)
