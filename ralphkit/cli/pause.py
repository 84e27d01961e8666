import click


@click.command()
def pause() -> None:
    """Have the run in this checkout start nothing new, until `resume`."""
    from ralphkit.system.repository import Repository
    from ralphkit.workflows.steer import pause_run

    click.echo(pause_run(Repository.here()))
