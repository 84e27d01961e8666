from typing import Any

import click

from ralphkit.cli import options


@click.command()
@options.max_iterations
@click.option(
    "--item",
    "only",
    multiple=True,
    metavar="ID",
    shell_complete=options.item_ids,
    help="Build only this item. Can be repeated.",
)
@click.option(
    "--group",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Give one session up to N neighbouring items, which land as one commit.",
)
@click.option("--optional", is_flag=True, help="Build the tasks that are marked as optional too.")
@click.option(
    "--pick",
    type=click.Choice(["first", "agent"]),
    default="first",
    help="Who picks the next item: the plan's order, or an agent session.",
)
@click.option("--watch", is_flag=True, help="When all is done, wait for a spec, a sign or the plan to be saved.")
@click.option("--repair", is_flag=True, help="If a gate fails before any change, build an item to mend it first.")
@click.option("--no-gates", is_flag=True, help="Land changes without running any gate.")
@click.option("--step", is_flag=True, help="Show each verified change, and ask before it lands. Runs only one job.")
@click.option("--branch", metavar="NAME", help="Switch to this branch first, and make it if there is none.")
@click.option("--push", is_flag=True, help="Push the branch at the end. Never forced.")
@click.option("--pr", is_flag=True, help="Push, and open or update a pull request through `gh`.")
@click.option("--dry-run", is_flag=True, help="Show what would be built, and change nothing.")
@options.jobs
@click.option("--cluster", metavar="ADDRESS", help="Run the attempts on this Dask cluster, or on a `local` one.")
@options.agent_and_limits
@options.record
@options.replay
@options.as_json
@options.plan
def build(
    only: tuple[str, ...],
    group: int,
    pick: str,
    cluster: str | None,
    watch: bool,
    repair: bool,
    step: bool,
    branch: str | None,
    push: bool,
    pr: bool,
    dry_run: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Work through the plan, and commit what passes the gates.

    Plans first if there is no plan, and plans any edit to the specs. Exits with 0 when all is done and verified,
    3 at a limit, and 4 when what is left needs you.
    """
    from dataclasses import replace

    from ralphkit.build import loop
    from ralphkit.build.options import BuildOptions
    from ralphkit.commands import preview
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.shipping.shipping import Shipping
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.run import run_view
    from ralphkit.views.step import TerminalApprover

    if cluster and (flags["record"] or flags["replay"]):
        raise click.UsageError("--record and --replay name a file on this machine, so they do not go with --cluster.")
    if step and (flags["jobs"] or 1) > 1:
        raise click.UsageError("--step shows one change at a time, so it does not go with more than one job.")
    flags["jobs"] = 1 if step else flags["jobs"]
    repository = Repository.here()
    if cluster and (folder := repository.subfolder.path):
        raise click.UsageError(f"--cluster needs a project at the top of its repository, not in {folder}/. Use -j.")
    wanted = BuildOptions(
        Overrides(**flags),
        only,
        group,
        agent_picks=pick == "agent",
        repair=repair,
        watch=watch,
        approver=TerminalApprover(repository, stderr=as_json) if step else None,
        shipping=Shipping(branch, push, pr),
    )
    with run_view(as_json, plain=step) as view:
        if dry_run:
            preview.dry_run(repository, wanted, view)
        elif cluster:
            from ralphkit.cluster.runner import connect
            from ralphkit.project.settings.loading import load_settings

            with connect(cluster, wanted.overrides.jobs or load_settings(repository.root).jobs) as workers:
                loop.build(repository, replace(wanted, cluster=workers), view)
        else:
            loop.build(repository, wanted, view)
