import click


@click.command()
@click.option("--now", is_flag=True, help="End the running sessions too. Their work so far is kept.")
def stop(now: bool) -> None:
    """End the run in this checkout, after its current attempts.

    The run exits with 3, and the next one goes on from there.
    """
    from ralphkit.commands.steer import stop_run
    from ralphkit.system.git.repository import Repository

    click.echo(stop_run(Repository.here(), now))
