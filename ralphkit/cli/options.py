"""Options that several commands share."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ralphkit.project.settings import Duration


def _duration(text: str) -> "Duration":
    from ralphkit.project.settings import Duration

    return Duration(text)


agent = click.option("--agent", metavar="NAME", help="anthropic, command or replay.")
model = click.option("--model", metavar="NAME", help="The model for every session.")
max_cost = click.option(
    "--max-cost", "cost", type=click.FloatRange(min=0, min_open=True), metavar="DOLLARS", help="Stop at this cost."
)
max_time = click.option("--max-time", "time", type=_duration, metavar="TIME", help="Stop after this long, such as 90m.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
