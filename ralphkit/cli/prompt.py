import click

from ralphkit.cli import options


@click.command()
@click.argument("item", required=False, shell_complete=options.item_ids)
@click.option("--plan", "planning", is_flag=True, help="Print the planner's prompt.")
@options.agent
@options.as_json
def prompt(item: str | None, planning: bool, agent: str | None, as_json: bool) -> None:
    """Print the exact prompt that the next item, or ITEM, would get.

    Its size by part goes to stderr.
    """
    import json

    from ralphkit.commands.preview import next_prompt
    from ralphkit.project.settings.overrides import Overrides
    from ralphkit.system.git.repository import Repository
    from ralphkit.views.prompt import prompt_data, show_prompt

    found = next_prompt(Repository.here(), Overrides(agent), item, planning)
    if as_json:
        click.echo(json.dumps(prompt_data(found)))
    else:
        show_prompt(found)
