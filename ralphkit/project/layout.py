"""Where a project keeps its plan and its specs, when its settings do not say."""

import posixpath
from pathlib import Path

from ralphkit.errors import InputError
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.system.user_files import as_spelled, packaged
from ralphkit.text import listing

OWN_PLAN = "fix_plan.md"
USUAL_PLANS = (OWN_PLAN, "@fix_plan.md", ".ralph/fix_plan.md", ".ralph/@fix_plan.md", "IMPLEMENTATION_PLAN.md",
    "prd.json", "plans/prd.json", "scripts/ralph/prd.json")  # fmt: skip
# Those of spec-kit, Kiro and OpenSpec have a folder for each feature.
_FOLDERS_OF_FEATURES = ("specs", ".kiro/specs", "openspec/changes")
TASKS = "tasks.md"


class SeveralPlans(InputError):
    pass


def plans_in(root: Path) -> list[str]:
    features = (
        folder.relative_to(root).as_posix()
        for parent in _FOLDERS_OF_FEATURES
        for folder in sorted((root / as_spelled(root, parent)).glob("*/"))
    )
    names = (as_spelled(root, name) for name in (*USUAL_PLANS, *(f"{feature}/{TASKS}" for feature in features)))
    return [name for name in names if (root / name).is_file()]


def find_plan(root: Path, settings_file: str) -> str:
    own = as_spelled(root, OWN_PLAN)
    blank = packaged(OWN_PLAN).encode().split()
    found = [name for name in plans_in(root) if (root / name).read_bytes().split() != blank]
    # It has been in use, though all of its items may have been pruned.
    if (root / own).exists() and (root / LOCK_FILE).exists() and (own in found or Lock.load(root).pruned):
        return own
    if found[1:]:
        problem = (
            f"there are several plans: {listing(found, 12)}. Choose one here, with a line such as `plan: {found[0]}`."
        )
        raise SeveralPlans(settings_file, None, problem)
    return next(iter(found), own)


def is_a_features(plan: str) -> bool:
    folder, name = posixpath.split(plan.lower())
    return name == TASKS and posixpath.dirname(folder) in _FOLDERS_OF_FEATURES


def find_specs(root: Path, plan: str) -> str:
    """Beside the plan, if there are any."""
    folder = posixpath.dirname(plan)
    if is_a_features(plan):
        return folder
    beside = as_spelled(root, posixpath.join(folder, "specs"))
    return beside if (root / beside).is_dir() else as_spelled(root, "specs")
