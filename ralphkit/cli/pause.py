import click


@click.command()
def pause() -> None:
    """Have the run in this checkout start nothing new, until `resume`."""
    from ralphkit.commands.steer import pause_run
    from ralphkit.system.git.repository import Repository

    click.echo(pause_run(Repository.here()))
