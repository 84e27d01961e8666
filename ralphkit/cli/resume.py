import click


@click.command()
def resume() -> None:
    """Let a paused run go on."""
    from ralphkit.system.repository import Repository
    from ralphkit.workflows.steer import resume_run

    click.echo(resume_run(Repository.here()))
