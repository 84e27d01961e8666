from pathlib import Path

import click

from ralphkit.cli import options


@click.command()
@click.option(
    "--all", "everything", is_flag=True, help="Also remove the changes and transcripts of open and blocked items."
)
@click.option("--gone", is_flag=True, help="Instead, remove the workspaces of all projects that no longer exist.")
@click.option(
    "--in",
    "folders",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    metavar="FOLDER",
    help="With --gone, also look in this folder, for a project that had set `workspaces`.",
)
@options.as_json
@options.plan
def clean(everything: bool, gone: bool, folders: tuple[Path, ...], as_json: bool) -> None:
    """Remove the workspaces, and the kept changes and transcripts of old attempts."""
    import json

    from ralphkit.commands.clean import clean_gone, clean_up
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.clean import cleaned_lines, cleared_data, cleared_lines
    from ralphkit.views.terminal import show

    if gone and everything:
        raise click.UsageError("--all is for this project, and --gone for others. Give one of them.")
    if folders and not gone:
        raise click.UsageError("--in needs --gone.")
    if gone:
        cleared = clean_gone(folders)
        data, lines = cleared_data(cleared), cleared_lines(cleared)
    else:
        done = clean_up(Repository.here(), everything)
        data, lines = vars(done), cleaned_lines(done)
    if as_json:
        click.echo(json.dumps(data))
    else:
        show(lines)
