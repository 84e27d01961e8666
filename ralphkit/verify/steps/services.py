"""Starts the project's own services on a change, and finds out whose fault it is if one does not start."""

from collections.abc import Iterator

from ralphkit.project.settings.keys import Settings
from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.services import server
from ralphkit.workspace.services.serving import Served, serving
from ralphkit.workspace.services.shorthands import SHORTHANDS
from ralphkit.workspace.setup import prepare_workspace

STAGE = Stage(server.STAGE, advice="The service starts without your change. Find out from its output what breaks it.")


def _run(context: Context) -> Iterator[Failure]:
    if not (failure := _try_out(context).failure and _try_out(context).failure):  # One failure may be chance.
        return
    try:
        prepare_workspace(context.commands, context.project, Change.at(context.change.base))
        if (on_base := _try_out(context)).failure:
            raise on_base.error()
    finally:  # When a run ends, `loop` keeps what the workspace holds.
        context.workspace.check_out(context.change, context.project.private_files)
    yield failure


def _try_out(context: Context) -> Served:
    commands, gates = context.commands, context.project.settings.gates
    shell = commands.shell(network=bool(gates) and all(gate.network for gate in gates))
    with serving(commands.workspace, commands.settings, shell, commands.emit) as served:
        return served


def _is_wanted(settings: Settings) -> bool:
    """No change can break a shorthand."""
    return any(service.run not in SHORTHANDS for service in settings.services.values())


STEP = Step(_run, STAGE, _is_wanted)
