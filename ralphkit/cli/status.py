from pathlib import Path

import click

from ralphkit.cli import options


@click.command()
@click.option("--plan", "file", type=click.Path(path_type=Path), metavar="FILE", help="Read this plan instead.")
@options.as_json
def status(file: Path | None, as_json: bool) -> None:
    """Show what needs you, what is open and done, and what it has cost."""
    import json

    from ralphkit.commands.status import read_status
    from ralphkit.views.status import status_data, status_lines
    from ralphkit.views.terminal import show

    found = read_status(file)
    if as_json:
        click.echo(json.dumps(status_data(found)))
    else:
        show(status_lines(found))
