"""Finds a project's plan and specs when its settings do not name them."""

import posixpath
from pathlib import Path

from ralphkit.errors import InputError
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.plan.formats import FORMATS, format_of
from ralphkit.system.packaged import packaged
from ralphkit.system.user_files import MOST_BYTES, CaseInsensitivePaths
from ralphkit.text import listing

OWN_PLAN = "fix_plan.md"
USUAL_PLANS = tuple(path for each in FORMATS for path in each.usual_paths)


class SeveralPlans(InputError):
    pass


def plans_in(spelling: CaseInsensitivePaths) -> list[str]:
    """List the project's files that stand where some format keeps its plans."""
    names = (spelling.of(name) for each in FORMATS for name in each.candidates(spelling))
    return [name for name in names if (spelling.root / name).is_file()]


def find_plan(spelling: CaseInsensitivePaths, settings_file: str) -> str:
    """Return the path of the project's plan, or of fix_plan.md if it has none. Raise SeveralPlans if it is unclear."""
    root, own = spelling.root, spelling.of(OWN_PLAN)
    blank = packaged(OWN_PLAN).encode().split()

    def is_blank(file: Path) -> bool:
        return file.stat().st_size <= MOST_BYTES and file.read_bytes().split() == blank

    found = [name for name in plans_in(spelling) if not is_blank(root / name)]
    # A fix_plan.md that has been in use wins over other plans, even if all of its items have been pruned.
    if (root / own).exists() and (root / LOCK_FILE).exists() and (own in found or Lock.load(root).pruned):
        return own
    if found[1:]:
        problem = (
            f"there are several plans: {listing(found, 12)}. Choose one here, with a line such as `plan: {found[0]}`."
        )
        raise SeveralPlans(settings_file, None, problem)
    return next(iter(found), own)


def find_specs(spelling: CaseInsensitivePaths, plan: str) -> str:
    """Return the plan's own folder of specs, else a `specs` folder beside it, else the one at the root."""
    if own := format_of(plan).feature_folder(plan):
        return own
    beside = spelling.of(posixpath.join(posixpath.dirname(plan), "specs"))
    return beside if (spelling.root / beside).is_dir() else spelling.of("specs")
