"""Remarks on a person's edits to steering files, which `verify` allows, and fails those to protected files."""

from collections.abc import Iterator

from ralphkit.events import Remark
from ralphkit.project.patterns import matches
from ralphkit.system.git.subfolder import is_outside
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.protection import forbidden_among, run_by_hooks
from ralphkit.verify.step import Step
from ralphkit.verify.steps.protected_paths import STAGE
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    project, paths = context.project, context.paths
    steering = [path for path in paths if project.is_steering(path) or project.is_in_specs_folder(path)]
    steering += run_by_hooks(project.settings, (path for path in paths if path not in steering))
    if steering:
        context.remarks.append(Remark("steering", None, f"Edits what steers ralphkit: {listing(steering, 20)}"))
    if outside := list(filter(is_outside, paths)):
        context.remarks.append(Remark("outside", None, f"Edits what is outside the project: {listing(outside)}"))
    if forbidden := [path for path in forbidden_among(project, paths) if path not in (*steering, *outside)]:
        key = "`protect`" if matches(project.settings.protect, forbidden) else "`allow`"
        detail = "\n".join(f"{path}:1: this file may not be changed" for path in forbidden)
        yield STAGE.failure(f"{key} forbids the change to {listing(forbidden)}", detail)


STEP = Step(_run, STAGE)
