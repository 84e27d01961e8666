import click


@click.command()
def resume() -> None:
    """Let a paused run go on."""
    from ralphkit.commands.steer import resume_run
    from ralphkit.system.git.repository import Repository

    click.echo(resume_run(Repository.here()))
