import click

from ralphkit.cli import options


@click.command()
@click.argument("item", required=False, shell_complete=options.item_ids)
@click.argument("plan", required=False)
@click.option(
    "--plan",
    "planning",
    is_flag=True,
    help="Alone, print the planner's prompt. With a PLAN after it, choose that plan, as in other commands.",
)
@options.agent
@options.as_json
def prompt(item: str | None, plan: str | None, planning: bool, agent: str | None, as_json: bool) -> None:
    """Print the exact prompt that the next item, or ITEM, would get.

    Its size by part goes to stderr.
    """
    import json

    from ralphkit.commands.preview import next_prompt
    from ralphkit.commands.status import is_a_tools_plan
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.prompt import prompt_data, show_prompt

    if plan and not planning:
        raise click.UsageError("Name one item. To name its plan too, put --plan before that.")
    # The flag takes no value, so a plan after it arrives as an argument, before or after the item.
    if planning and item and ("/" in item or item.endswith((".md", ".json")) or is_a_tools_plan(item)):
        item, plan = plan, item
    options.choose_plan(plan)
    found = next_prompt(Repository.here(), Overrides(agent), item, planning and not plan)
    if as_json:
        click.echo(json.dumps(prompt_data(found)))
    else:
        show_prompt(found)
