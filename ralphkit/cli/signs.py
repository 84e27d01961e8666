from pathlib import Path

import click

from ralphkit.cli import options


class _ShowUnlessAdd(click.Group):
    """Makes `show` the default subcommand, so that `signs PATH` is short for `signs show PATH`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        explicit = args and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if explicit else ["show", *args])


@click.group(cls=_ShowUnlessAdd, subcommand_metavar="[PATH] [--json] | add DIR TEXT")
def signs() -> None:
    """Show the signs (AGENT.md files) and what looks stale, or add one."""


@signs.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@options.as_json
def show(path: Path | None, as_json: bool) -> None:
    """List all signs, or print those that apply to PATH. `signs PATH` does the same."""
    import json

    from ralphkit.commands.signs import survey_signs
    from ralphkit.system.git.repository import Repository
    from ralphkit.views import terminal
    from ralphkit.views.signs import signs_data, signs_lines

    found, warnings, budget = survey_signs(Repository.here(), path)
    if as_json:
        click.echo(json.dumps(signs_data(found, warnings, budget)))
    else:
        terminal.show(signs_lines(found, warnings, with_text=path is not None))


@signs.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("text")
def add(folder: Path, text: str) -> None:
    """Add a line to the sign in DIR, a path from where you are."""
    from ralphkit.commands.signs import add_sign
    from ralphkit.system.git.repository import Repository
    from ralphkit.views import terminal

    terminal.show([terminal.styled(add_sign(Repository.here(), folder, text))])
