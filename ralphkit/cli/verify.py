import sys

import click

from ralphkit.cli import options
from ralphkit.errors import Exit
from ralphkit.project.plan.item import KINDS


@click.command()
@click.argument("base", required=False)
@click.option("--kind", type=click.Choice(KINDS), help="Say that the change is of this kind, which needs no proof.")
@click.option("--rewrites", multiple=True, metavar="PATH", help="Let the change alter these tests. Can be repeated.")
@options.as_json
@options.plan
def verify(base: str | None, kind: str | None, rewrites: tuple[str, ...], as_json: bool) -> None:
    """Check the changes since BASE with the gates, the old tests and proof.

    By default BASE is HEAD if there is uncommitted work, and else the default branch. This needs no model, and changes
    none of your files. Exits with 4 if the change does not pass.
    """
    import json

    from ralphkit.commands.subjects import as_from_root
    from ralphkit.commands.verify import verify_checkout
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.run import run_view
    from ralphkit.views.terminal import show
    from ralphkit.views.verify import verify_data, verify_lines

    repository = Repository.here()
    granted = [as_from_root(repository, path) for path in rewrites]
    with run_view(as_json=False, stderr=as_json, plain=True) as view:
        result = verify_checkout(repository, base, kind, granted, view)
    if as_json:
        click.echo(json.dumps(verify_data(result)))
    else:
        show(verify_lines(result))
    if result.findings:
        sys.exit(Exit.NEEDS_PERSON)
