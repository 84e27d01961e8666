"""Runs the commands that the plan gives in the items' `check` fields."""

from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.verify.steps.gates import has_stopped_early
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    if context.checks and not has_stopped_early(context):
        yield from filter(None, map(context.commands.check, context.checks))


STEP = Step(_run, Stage("check"))
