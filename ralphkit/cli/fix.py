from typing import Any

import click

from ralphkit.cli import options


@click.command()
@options.new_item
@click.option("--repair", is_flag=True, help="Go on even if a gate fails before any change. The change has to mend it.")
@options.agent_and_limits
@options.record
@options.replay
@options.as_json
@options.plan
def fix(
    text: tuple[str, ...], specs: tuple[str, ...], issue: int | None, repair: bool, as_json: bool, **flags: Any
) -> None:
    """Add an item for a fault and build just that, with no planning.

    TEXT says what is wrong. The session is asked for a failing test first. The exit codes are those of `build`.
    """
    from ralphkit.commands.add import Request
    from ralphkit.commands.fix import fix as run_fix
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.run import run_view

    if not (text or issue):
        raise click.UsageError("Say what is wrong, or give --issue N.")
    request = Request(" ".join(text), specs, issue, is_a_fault=True)
    with run_view(as_json) as view:
        run_fix(Repository.here(), request, Overrides(**flags), repair, view)
