import click

from ralphkit.cli import options


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also remove the attempts at open and blocked items.")
@options.as_json
def clean(everything: bool, as_json: bool) -> None:
    """Remove the workspace, and the kept changes and transcripts of old attempts."""
    import json

    from ralphkit.commands.clean import clean_up
    from ralphkit.system.git.repository import Repository
    from ralphkit.text import listing, plural
    from ralphkit.views.terminal import show, styled

    done = clean_up(Repository.here(), everything)
    counts = (
        plural(done.workspaces, "workspace"),
        plural(done.changes, "kept change"),
        plural(done.transcripts, "transcript"),
    )
    spared = f" Kept the attempts at {listing(done.spared)}, which --all removes too." if done.spared else ""
    if as_json:
        click.echo(json.dumps(vars(done)))
    else:
        show([styled(f"Removed {listing(counts)}.{spared}")])
