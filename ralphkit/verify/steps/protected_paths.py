"""Fails a change to specs, settings or other protected files. An edit to the plan is only taken out."""

from collections.abc import Iterator

from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.protection import forbidden_among
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage("protected", label="protected file")


def _run(context: Context) -> Iterator[Failure]:
    if forbidden := forbidden_among(context.project, context.paths_besides_plan):
        yield STAGE.failure(f"the session changed what it may not, which was put back: {listing(forbidden)}")
    else:
        context.take_in(context.change.tree)


STEP = Step(_run, STAGE)
