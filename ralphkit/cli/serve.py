import click

from ralphkit.cli import options


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port to listen on. By default, any free one.",
)
@options.plan
def serve(port: int) -> None:
    """Show a live dashboard, with JSON routes to start, steer and query a run.

    It listens on loopback only. The address that it prints includes the token that every route needs.
    """
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.web import server

    server.serve(Repository.here(), port, lambda address: click.echo(f"The dashboard is at {address}"))
