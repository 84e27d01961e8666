"""Runs `setup` if a manifest has changed and then the commands under `fix`, and adds their edits to the change."""

from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.verify.steps import tidy_session
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import Setup
from ralphkit.workspace.tidy import save_fit_files


def _run(context: Context) -> Iterator[Failure]:
    commands, settings, setup = context.commands, context.project.settings, Setup(context.commands)
    if setup.is_current and not settings.fix:
        return
    if failure := setup.run_if_needed():
        yield failure
        return
    commands.fix()
    if settings.fix or context.is_lenient:
        refusals = save_fit_files(context.workspace, settings.limits)
    else:
        refusals = []
        context.workspace.snapshot()
    context.take_in(context.workspace.tree)
    if refusals and not context.is_lenient:
        yield tidy_session.STAGE.failure(f"the commands under `fix` {', and '.join(refusals)}")


STEP = Step(_run, Stage("setup"))
