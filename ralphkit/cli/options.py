"""Defines the options that several commands share."""

import os
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ralphkit.errors import RalphkitError
from ralphkit.project.settings.bounds import MOST_JOBS, PLAN_VARIABLE

if TYPE_CHECKING:
    from ralphkit.project.settings.values import Duration

F = TypeVar("F", bound=Callable[..., Any])


def _duration(text: str) -> "Duration":
    from ralphkit.project.settings.values import Duration

    return Duration(text)


def _dollars(text: str) -> float:
    if not 0 < (amount := float(text)) < inf:
        raise ValueError(f"`{text}` is not an amount above 0")
    return amount


def item_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Return the ids of the items that start with what has been typed, for shell completion."""
    from ralphkit.commands.status import read_status

    with suppress(RalphkitError, OSError):
        return [item.id for item in read_status(None).plan.items if item.id.startswith(typed)]
    return []


def choose_plan(name: str | None) -> None:
    """Have this process work on the named plan, and with it any ralphkit that it starts, such as a hook's."""
    if name:
        from ralphkit.project.layout import plan_named
        from ralphkit.system.git.repository import Repository
        from ralphkit.system.project_files import ProjectFiles

        os.environ[PLAN_VARIABLE] = plan_named(ProjectFiles(Repository.root_around(Path.cwd())), name)


plan = click.option(
    "--plan",
    metavar="PLAN",
    expose_value=False,
    callback=lambda _context, _parameter, name: choose_plan(name),
    help="Work on this plan: a file, or a feature by its name or folder.",
)
agent = click.option(
    "--agent", metavar="NAME", help="One of anthropic, openai, claude, codex, gemini, opencode, acp, command, replay."
)
command = click.option(
    "--command", metavar="COMMAND", help="A shell command as the agent. It gets the prompt on stdin."
)
max_iterations = click.option(
    "-n",
    "--max-iterations",
    "iterations",
    type=click.IntRange(min=1),
    metavar="N",
    help="Stop after N attempts in all.",
)
jobs = click.option(
    "-j", "--jobs", type=click.IntRange(1, MOST_JOBS), metavar="N", help="Run up to N sessions at once."
)
model = click.option("--model", metavar="NAME", help="The model for all roles but the oracle and those under `agents`.")
max_cost = click.option("--max-cost", "cost", type=_dollars, metavar="DOLLARS", help="Stop at this cost.")
max_time = click.option("--max-time", "time", type=_duration, metavar="TIME", help="Stop after this long, such as 90m.")
max_tokens = click.option("--max-tokens", "tokens", type=click.IntRange(min=1), metavar="N", help="Stop at N tokens.")
record = click.option(
    "--record",
    type=click.Path(resolve_path=True, path_type=Path),
    metavar="FILE",
    help="Save the sessions for --replay.",
)
replay = click.option(
    "--replay",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    metavar="FILE",
    help="Play saved sessions, with no model.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def new_item(function: F) -> F:
    """Add the argument and the options from which `add` and `fix` make an item."""
    for option in (
        click.option(
            "--issue",
            type=click.IntRange(min=1),
            metavar="N",
            help="Make the item from this GitHub issue, which `gh` reads.",
        ),
        click.option(
            "--spec",
            "specs",
            multiple=True,
            metavar="REF",
            help="A spec section for the item to cite. Can be repeated.",
        ),
        click.argument("text", nargs=-1),
    ):
        function = option(function)
    return function


def agent_and_limits(function: F) -> F:
    """Add the options for the agent and the limits, which every command that runs sessions takes."""
    for option in (max_tokens, max_time, max_cost, model, command, agent):
        function = option(function)
    return function
