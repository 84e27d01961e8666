from pathlib import Path

import click

from ralphkit.languages import PRESETS


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--stack",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    help="Detected if not given; python in an empty folder.",
)
def init(folder: Path, stack: str | None) -> None:
    """Set up an empty folder or an existing repository.

    Overwrites nothing.
    """
    from ralphkit.commands.init.init import initialise
    from ralphkit.views.init import init_lines
    from ralphkit.views.terminal import show

    show(init_lines(initialise(folder, stack)))
