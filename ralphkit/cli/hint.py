import click

from ralphkit.cli import options


@click.command()
@click.argument("text", nargs=-1)
@click.option("--item", metavar="ID", shell_complete=options.item_ids, help="Give the hint only to this item.")
@click.option("--clear", is_flag=True, help="Withdraw all waiting hints, or with --item those for that item.")
@options.plan
def hint(text: tuple[str, ...], item: str | None, clear: bool) -> None:
    """Tell the next attempt something.

    Later attempts at the same item get it too, until the item lands or is blocked. You can leave one before a run.
    """
    from ralphkit.commands.hint import clear_hints, give_hint
    from ralphkit.system.git.repository import Repository

    if bool(text) == clear:
        raise click.UsageError("Give the hint's TEXT, or --clear.")
    repository = Repository.here()
    click.echo(clear_hints(repository, item) if clear else give_hint(repository, " ".join(text), item))
