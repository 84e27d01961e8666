import click

from ralphkit.cli import options


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--item", metavar="ID", shell_complete=options.item_ids, help="Keep it for this item.")
def hint(text: tuple[str, ...], item: str | None) -> None:
    """Tell the next attempt something.

    The hint stays with that attempt's item until it lands or is blocked. It needs no run to be going.
    """
    from ralphkit.system.repository import Repository
    from ralphkit.workflows.hint import give_hint

    click.echo(give_hint(Repository.here(), " ".join(text), item))
