"""Starts the project's own services on a change, and finds out whose fault it is if one does not start."""

from collections.abc import Iterator

from ralphkit.project.settings.keys import Settings
from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.services import server
from ralphkit.workspace.services.shorthands import SHORTHANDS
from ralphkit.workspace.setup import prepare_workspace

STAGE = Stage(server.STAGE, advice="The service starts without your change. Find out from its output what breaks it.")


def _run(context: Context) -> Iterator[Failure]:
    try_out = context.commands.try_services
    if not (failure := try_out().failure and try_out().failure):  # One failure may be chance.
        return
    try:
        prepare_workspace(context.commands, context.project, Change.at(context.change.base))
        if (on_base := try_out()).failure:
            raise on_base.error()
    finally:  # When a run ends, `loop` keeps what the workspace holds.
        context.workspace.check_out(context.change, context.project.private_files)
    yield failure


def _is_wanted(settings: Settings) -> bool:
    """No change can break a shorthand."""
    return any(service.run not in SHORTHANDS for service in settings.services.values())


STEP = Step(_run, STAGE, _is_wanted)
