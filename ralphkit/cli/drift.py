import sys
from typing import Any

import click

from ralphkit.cli import options
from ralphkit.errors import Exit


@click.command()
@click.option("--deep", is_flag=True, help="Also have a model compare every section with the code.")
@click.option("--keep", is_flag=True, help="With --deep, add an item to the plan for each gap, and commit that.")
@click.option("--strict", is_flag=True, help="Count an open or blocked item as drift.")
@click.option(
    "--accept",
    multiple=True,
    metavar="REF",
    help="Mark a section, spec or folder as needing no work, or accept the edit to a held file. Can be repeated.",
)
@options.agent_and_limits
@options.as_json
@options.plan
def drift(deep: bool, keep: bool, strict: bool, accept: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Show where the specs differ from what was planned and built.

    Exits with 5 if they do. It needs no git history, and no model unless --deep is given.
    """
    import json

    from ralphkit.commands.drift import accept_drift, report_drift
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.drift import drift_data, drift_lines
    from ralphkit.views.terminal import show

    if keep and not deep:
        raise click.UsageError("--keep needs --deep.")
    repository = Repository.here()
    accepted = accept_drift(repository, accept) if accept else None
    report = report_drift(repository, strict, accepted)
    if deep:
        from ralphkit.commands.deep_drift import find_gaps
        from ralphkit.views.run import run_view

        with run_view(as_json=False, stderr=True) as view:
            gaps = find_gaps(repository, Overrides(**flags), view, keep)
        report = report_drift(repository, strict, accepted, gaps)
    if as_json:
        click.echo(json.dumps(drift_data(report)))
    else:
        show(drift_lines(report, keep))
    if report.fails and (deep or strict or not accept):
        sys.exit(Exit.DRIFT)
