"""Finds a project's plan and specs when its settings do not name them."""

import posixpath
from pathlib import Path

from ralphkit.errors import InputError
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.plan.formats import FORMATS, format_of
from ralphkit.system.packaged import packaged
from ralphkit.system.project_files import ProjectFiles
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.text import listing

OWN_PLAN = "fix_plan.md"
USUAL_PLANS = tuple(path for each in FORMATS for path in each.usual_paths)


class SeveralPlans(InputError):
    pass


def plans_in(files: ProjectFiles) -> list[str]:
    """List the project's files that stand where some format keeps its plans."""
    names = (files.spelling_of(name) for each in FORMATS for name in each.candidates(files))
    return list(filter(files.is_file, names))


def find_plan(files: ProjectFiles, settings_file: str) -> str:
    """Return the path of the project's plan, or of fix_plan.md if it has none. Raise SeveralPlans if it is unclear.

    If that is a link to another file of the project, the plan is that file.
    """
    root, own = files.root, files.spelling_of(OWN_PLAN)
    blank = packaged(OWN_PLAN).encode().split()

    def is_blank(file: Path) -> bool:
        return file.is_file() and file.stat().st_size <= MOST_BYTES and file.read_bytes().split() == blank

    # A plan and a link to it are one plan.
    found = list(dict.fromkeys(files.target_of(name) or name for name in plans_in(files) if not is_blank(root / name)))
    is_own_kept, own = files.is_file(own), files.target_of(own) or own
    # A fix_plan.md that has been in use wins over other plans, even if all of its items have been pruned.
    if is_own_kept and files.is_file(LOCK_FILE) and (own in found or Lock.load(root, files).pruned):
        return own
    if found[1:]:
        problem = (
            f"there are several plans: {listing(found, 12)}. Choose one here, with a line such as `plan: {found[0]}`."
        )
        raise SeveralPlans(settings_file, None, problem)
    return next(iter(found), own)


def find_specs(files: ProjectFiles, plan: str) -> str:
    """Return the plan's own folder of specs, else a `specs` folder beside it, else the one at the root."""
    if own := format_of(plan).feature_folder(plan):
        return own
    beside = files.spelling_of(posixpath.join(posixpath.dirname(plan), "specs"))
    return beside if files.is_folder(beside) else files.spelling_of("specs")
