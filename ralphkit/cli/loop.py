from pathlib import Path
from typing import Any

import click

from ralphkit.cli import options


@click.command()
@click.argument("file", metavar="[PROMPT.md]", required=False, type=click.Path(True, dir_okay=False, path_type=Path))
@click.option("--task", metavar="TEXT", help="The prompt itself, in place of a file.")
@click.option("--promise", metavar="TEXT", help="The agent's last line when all is done, in place of COMPLETE.")
@options.max_iterations
@click.option("--no-gates", is_flag=True, help="Run no gate.")
@options.agent_and_limits
@options.record
@options.replay
@options.as_json
def loop(file: Path | None, task: str | None, as_json: bool, **flags: Any) -> None:
    """Repeat one prompt, with a fresh session and a commit each time.

    Exits with 0 when the agent's last line is <promise>COMPLETE</promise> and any gates are green, 3 at a limit,
    and 4 when iterations stop changing anything.
    """
    from ralphkit.build.classic.loop import loop as run_loop
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.run import run_view

    if file and task is not None:
        raise click.UsageError("Give a prompt's file or --task, and not both.")
    with run_view(as_json) as view:
        run_loop(Repository.here(), file, task, Overrides(**flags), view)
