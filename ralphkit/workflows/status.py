"""Reading where a project stands, without the rest of its steering files."""

from pathlib import Path

from ralphkit.errors import InputError
from ralphkit.project.files import read_exact
from ralphkit.project.lock import Lock
from ralphkit.project.markdown import without_conflict
from ralphkit.project.plan import Plan
from ralphkit.project.plan_checks import require_items
from ralphkit.project.plan_parser import parse_plan
from ralphkit.project.settings import load_settings
from ralphkit.system.repository import Repository
from ralphkit.system.state import StateFolder


def read_status(file: Path | None) -> tuple[Plan, float | None]:
    """The plan, and the cost of all runs in this checkout."""
    repository = Repository.around(Path.cwd())
    root = repository.root if repository else Path.cwd()
    folder, name = (Path.cwd(), str(file)) if file else (root, load_settings(root).plan)
    if not (folder / name).exists():
        raise InputError(name, None, "there is no such plan. `ralphkit plan` writes one from your specs.")
    plan = parse_plan(name, without_conflict(name, read_exact(folder, name)))
    if not plan.items and (file or not Lock.load(root).pruned):
        require_items(plan)
    return plan, StateFolder(root).total_cost()
