from typing import Any

import click

from ralphkit.cli import options


@click.command()
@options.agent
@options.model
@options.max_cost
@options.max_time
@options.as_json
def plan(as_json: bool, **flags: Any) -> None:
    """Compare the specs with the code, and regenerate the plan.

    Ticks, your own items and your prose are kept.
    """
    from ralphkit.loop import planning
    from ralphkit.project.settings import Overrides
    from ralphkit.system.repository import Repository
    from ralphkit.views.run import run_view

    with run_view(as_json) as view:
        planning.plan(Repository.here(), Overrides(**flags), view)
