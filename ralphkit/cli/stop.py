import click


@click.command()
@click.option("--now", is_flag=True, help="End the running sessions too. Their work so far is kept.")
def stop(now: bool) -> None:
    """End the run in this checkout, after its current attempts.

    The run exits with 3, and the next one goes on from there.
    """
    from ralphkit.system.control import ask_to_stop
    from ralphkit.system.repository import Repository
    from ralphkit.system.state import StateFolder

    ask_to_stop(StateFolder(Repository.here().root), now)
    click.echo("The run is stopping now." if now else "The run will stop after its current attempts.")
