"""Finds a project's plan and specs when its settings do not name them, and the plan that `--plan` names."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from ralphkit.errors import InputError, RalphkitError, suggest
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.plan.formats import FORMATS, format_of, parse_plan
from ralphkit.project.plan.reading import Reading, read_with
from ralphkit.system.packaged import packaged
from ralphkit.system.project_files import ProjectFiles
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.text import listing

OWN_PLAN = "fix_plan.md"
USUAL_PLANS = tuple(path for each in FORMATS for path in each.usual_paths)


class SeveralPlans(InputError):
    def __init__(self, settings_file: str, plans: Sequence[str]) -> None:
        remedy = f"Choose one here, with a line such as `plan: {plans[0]}`, or for one command with `--plan`."
        super().__init__(settings_file, None, f"there are several plans: {listing(plans, 12)}. {remedy}")
        self.plans = plans


def plans_in(files: ProjectFiles) -> list[str]:
    """List the project's files that stand where some format keeps its plans. A plan and a link to it are one."""
    names = (files.spelling_of(name) for each in FORMATS for name in each.candidates(files))
    found = (name for name in names if files.is_file(name) and not _is_blank(files.root / name))
    return list(dict.fromkeys(files.target_of(name) or name for name in found))


def may_be_a_plan(path: str) -> bool:
    """Say whether a file at this path could be found as the project's plan."""
    return path.lower() in map(str.lower, USUAL_PLANS) or format_of(path).is_another_tools


def find_plan(files: ProjectFiles, settings_file: str, leave_out: Sequence[str]) -> str:
    """Return the path of the project's plan, or of fix_plan.md if it has none. Raise SeveralPlans if it is unclear.

    If that is a link to another file of the project, the plan is that file.
    """
    own, found = files.spelling_of(OWN_PLAN), plans_in(files)
    is_own_kept, own = files.is_file(own), files.target_of(own) or own
    # A fix_plan.md that has been in use wins over other plans, even if all of its items have been pruned.
    if is_own_kept and files.is_file(LOCK_FILE) and (own in found or Lock.load(files.root, files).pruned):
        return own
    if usual := [path for path in found if not format_of(path).yields_to_specs]:
        if len(chosen := _chosen_among(files, usual, leave_out)) > 1:
            raise SeveralPlans(settings_file, chosen)
        return chosen[0]
    known = Lock.load(files.root, files).asides.keys() & found if found else set()
    if not (known or (found and not _has_specs(files))):
        return own
    # Many projects have such files that nobody means to build, so an unclear choice stops only what needs a plan.
    offered = [path for path in found if path in known or _has_work(files, path, leave_out, if_sure=True)]
    chosen = _chosen_among(files, offered, leave_out)
    return chosen[0] if len(chosen) == 1 else own


def refuse_unchosen_plans(files: ProjectFiles, settings_file: str) -> None:
    """Raise if a project that has no plan by `find_plan` has some with open tasks that the user could choose."""
    if found := [path for path in plans_in(files) if _has_work(files, path, ())]:
        if found[1:]:
            raise SeveralPlans(settings_file, found)
        remedy = f"To build {found[0]}, write `plan: {found[0]}`. Or have `ralphkit plan` write one from your specs."
        raise InputError(settings_file, None, f"no plan is chosen. {remedy}")


def plan_named(files: ProjectFiles, name: str) -> str:
    """Return the path of the plan that a person has named: by its file, its folder, or the name of its feature."""
    found = plans_in(files)
    for path in (os.path.relpath(Path(name).resolve(), files.root.resolve()), posixpath.normpath(name)):
        if files.is_file(path) or format_of(path).feature_folder(path):
            if not (target := files.target_of(path)):
                raise RalphkitError(f"--plan: {name} is not inside the project.")
            return files.spelling_of(target)
        if format_of(tasks := f"{path}/tasks.md").feature_folder(tasks) and files.is_folder(path):
            return tasks
    if len(named := [path for path in found if name in format_of(path).names(path)]) == 1:
        return named[0]
    every = [each for path in found for each in (path, *format_of(path).names(path)[:1])]
    remedy = f"Give its path: {listing(named)}." if named else suggest(name, every, f"There are: {listing(found, 12)}.")
    raise RalphkitError(f"--plan: `{name}` names no single plan. {remedy if found else 'Give the path of one.'}")


def find_specs(files: ProjectFiles, plan: str) -> str:
    """Return the plan's own folder of specs, else a `specs` folder beside it, else the one at the root.

    Between two of its changes, an OpenSpec project has just the specs of what is built.
    """
    if own := format_of(plan).feature_folder(plan):
        return own
    folders = (posixpath.join(posixpath.dirname(plan), "specs"), "specs", *(each.shared_specs for each in FORMATS))
    return next(filter(files.is_folder, map(files.spelling_of, filter(None, folders))), "specs")


def _chosen_among(files: ProjectFiles, plans: Sequence[str], leave_out: Sequence[str]) -> Sequence[str]:
    """Return the plans that the branch names, else those with open tasks, else the one that was worked on last."""
    if not plans[1:]:
        return plans
    last_part = (branch := files.branch()).rpartition("/")[2]
    for name in (branch, last_part, last_part.partition("-")[0]):
        if named := [path for path in plans if name in format_of(path).names(path)]:
            return named
    return [path for path in plans if _has_work(files, path, leave_out)] or [files.last_changed(plans) or plans[-1]]


def _has_work(files: ProjectFiles, path: str, leave_out: Sequence[str], if_sure: bool = False) -> bool:
    try:
        plan = parse_plan(path, files.read_exact(path))
        plan = read_with(plan, Reading(leave_out=tuple(leave_out), part_in_use=plan.format.part_in_use(files)))
    except InputError:  # Its fault is to be shown, and not passed over.
        return True
    if if_sure and not plan.format.is_surely_a_plan(plan):
        return False
    return bool(plan.unfinished or (plan.items and any(doubt.hides_work for doubt in plan.doubts)))


def _has_specs(files: ProjectFiles) -> bool:
    return any(posixpath.basename(it).lower() != "readme.md" for it in files.markdown_under(files.spelling_of("specs")))


def _is_blank(file: Path) -> bool:
    is_readable = file.is_file() and file.stat().st_size <= MOST_BYTES
    return is_readable and file.read_bytes().split() == packaged(OWN_PLAN).encode().split()
