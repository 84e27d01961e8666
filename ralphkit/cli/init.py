from functools import cached_property
from pathlib import Path

import click


class _Stack(click.Choice[str]):
    """Offers the languages that have a preset. It loads them on first use, since `ralphkit --help` needs none."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from ralphkit.languages import PRESETS

        return tuple(PRESETS)


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--stack", type=_Stack(), help="The project's language. By default it is detected, and an empty folder gets python."
)
def init(folder: Path, stack: str | None) -> None:
    """Set up an empty folder or an existing repository.

    Overwrites nothing.
    """
    from ralphkit.commands.init.init import initialise
    from ralphkit.views.init import init_lines
    from ralphkit.views.terminal import show

    show(init_lines(initialise(folder, stack)))
