"""Takes one way through the rounds of a task, and has the hidden tests judge what it leaves after each."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from hidden import run_hidden_tests
from outcome import Outcome, Spending
from project import Project

WAYS = ("session", "loop", "ralphkit")
_BASELINE = Path(__file__).with_name("baseline.py")


def run_way(way, task, settings, folder):
    """Yield the outcome of each round as soon as it is known."""
    project = Project(task, settings, folder)
    for number in task.rounds:
        commit, logs = project.begin_round(number), folder / f"round-{number}"
        logs.mkdir()
        tell, started = partial(_tell, f"{way}, round {number}"), time.monotonic()
        code, events = _run(_command(way, commit if number > 1 else None), project.root, logs, tell)
        seconds = round(time.monotonic() - started, 1)
        endings = [event["message"] for event in events if event["event"] == "run_finished"]
        message = endings[-1] if endings else (logs / "stderr.txt").read_text().strip()
        tell("running the hidden tests")
        hidden = run_hidden_tests(task, number, settings, project.copy_to, logs / "hidden.txt")
        yield Outcome(way, number, code, message, hidden, Spending.of(events), seconds)


def _command(way, commit_of_edit):
    if way == "ralphkit":
        # `build` plans first, and plans again what has drifted, so one run and one limit cover a round. With -P the
        # project's own modules cannot stand in for those that ralphkit imports.
        return [sys.executable, "-P", "-m", "ralphkit", "build", "--json"]
    return [sys.executable, str(_BASELINE), way, *filter(None, [commit_of_edit])]


def _run(command, root, logs, tell):
    """Run a command that prints ralphkit's events, and return its exit code and the events."""
    events = []
    with (
        (logs / "stderr.txt").open("w") as errors,
        (logs / "events.jsonl").open("w", buffering=1) as journal,
        subprocess.Popen(
            command, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            for line in process.stdout:
                journal.write(line)
                events.append(event := json.loads(line))
                if event["event"] == "session_started":
                    tell(f"a session starts: {event['mode']} {event['item'] or ''}".rstrip())
                elif event["event"] in ("notice", "waiting"):
                    tell(event.get("text") or event["reason"])
        except BaseException:  # The run must have ended its agent before its folder is removed.
            process.terminate()
            journal.write(process.communicate()[0])
            raise
    return process.returncode, events


def _tell(where, text):
    print(f"{where}: {text}", file=sys.stderr, flush=True)
