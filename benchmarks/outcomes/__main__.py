"""Runs a task with one agent in three ways, and prints what hidden tests make of the code that each way leaves."""

import argparse
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from check import check_task
from report import as_json, as_table
from settings import settings_for
from task import Task, bundled_names
from ways import WAYS, run_way

from ralphkit.errors import Exit, RalphkitError

# Each of these flags is short for a setting.
_SETTING_OF_FLAG = {"agent": "agent", "model": "model", "command": "command", "max_cost": "limits.cost"}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python benchmarks/outcomes", description=__doc__)
    add = parser.add_argument
    add("task", metavar="TASK", help=f"{', '.join(bundled_names())}, or a task's folder")
    add("--agent", metavar="NAME", help="any agent that ralphkit supports")
    add("--model", metavar="NAME", help="the model for every session")
    add("--command", help="a shell command as the agent; it starts in the workspace, so give full paths")
    add("--ways", nargs="+", choices=WAYS, default=WAYS, help="the ways to run; otherwise all three")
    add("--rounds", type=int, metavar="N", help="run only the first N rounds")
    add("--max-cost", type=float, metavar="DOLLARS", help="the limit for each way in each round")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting, such as limits.session=2h")
    add("--keep", type=Path, metavar="FOLDER", help="keep the projects, transcripts and test output here")
    add("--check", action="store_true", help="try the hidden tests on the start and on the reference, with no agent")
    add("--json", action="store_true", help="print JSON")
    options = parser.parse_args()
    if not (options.agent or options.command or options.check):
        parser.error("give --agent or --command")
    if options.check and options.json:
        parser.error("--check prints no JSON")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds takes a number from 1")
    options.agent = options.agent or (options.command and "command")
    options.ways = list(dict.fromkeys(options.ways))
    return options


def measure(options, task, settings, folder):
    """Run the ways and print their outcomes, even those of an interrupted run. Return the exit code."""
    for way in options.ways:
        if (folder / way).exists():
            raise RalphkitError(f"{folder / way} is there already. Remove it, or give another folder to --keep.")
    outcomes = []
    try:
        for way in options.ways:
            for outcome in run_way(way, task, settings, folder / way):
                outcomes.append(outcome)
                own = [each for each in outcomes if each.way == way]
                (folder / way / "outcomes.json").write_text(as_json(task, settings, own))
    finally:
        if outcomes:
            print(as_json(task, settings, outcomes) if options.json else as_table(outcomes))
    return Exit.ERROR if any(each.is_in_doubt for each in outcomes) else Exit.DONE


def main(options):
    task = Task.find(options.task, options.rounds)
    flags = {key: value for flag, key in _SETTING_OF_FLAG.items() if (value := getattr(options, flag)) is not None}
    settings = settings_for(task, options.set, flags)
    with ExitStack() as stack:
        folder = Path(options.keep or stack.enter_context(tempfile.TemporaryDirectory(prefix="outcomes-"))).resolve()
        return check_task(task, settings, folder) if options.check else measure(options, task, settings, folder)


signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    sys.exit(main(parse_arguments()))
except RalphkitError as error:
    sys.exit(f"error: {error}")
except KeyboardInterrupt:
    sys.exit(Exit.INTERRUPTED)
