"""Seeded soaks with a scripted agent: python benchmarks/soak kills|items|habits COUNT [--seed N] [-j N] [--python PATH]

It exits with 1 if any count of faults is not 0.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psutil
from habits import habits
from project import Project

ITEMS_BETWEEN_KILLS = 25
LATEST_KILL_SECONDS = 1.5


def kills(folder, count, options):
    """A third of the kills are aimed at a landing. Half of all take git and the agent along."""
    chance, faults, facts = random.Random(options.seed), Counter({"manual clean-ups": 0}), Counter()
    while facts["kills"] < count:
        facts["projects"] += 1
        project = Project(folder / str(facts["projects"]), min(count, ITEMS_BETWEEN_KILLS), options, mischief=False)
        moving, code = project.root / ".ralphkit/moving.json", None
        while code is None and facts["kills"] < count:
            if chance.random() < 0.1:
                project.write({"AGENT.md": f"Sign {facts['kills']}"})
            aims, with_children, left_behind = chance.random() < 1 / 3, chance.random() < 1 / 2, moving.exists()
            deadline = time.monotonic() + (60 if aims else chance.uniform(0, LATEST_KILL_SECONDS))
            runner = project.start()
            while (code := runner.poll()) is None and time.monotonic() < deadline:
                left_behind &= moving.exists()
                if aims and moving.exists() and not left_behind:
                    break
                time.sleep(0.0005)
            if code is None:
                time.sleep(chance.uniform(0, 0.006))
                kill(runner, with_children)
                facts.update({"kills": 1, "inside a landing": moving.exists(), "with all children": with_children})
                faults["changes to the user's work"] += project.read_users_work() != project.users_work
        if code or project.start().wait():
            faults["manual clean-ups"] += 1
            print((project.home / "errors").read_text())
        facts["items"] += len(project.ids)
        faults.update(project.faults())
    return facts, faults


def kill(runner, with_children):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(runner.pid)
        process.suspend()
        for child in process.children(recursive=True) if with_children else ():
            with suppress(psutil.NoSuchProcess):
                child.kill()
    runner.kill()
    runner.wait()


def items(folder, count, options):
    project = Project(folder, count, options, mischief=True)
    runner, memory = project.start(), 0
    while runner.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = max(memory, psutil.Process(runner.pid).memory_info().rss)
        time.sleep(0.05)
    events = Counter(event["event"] for event in project.events())
    facts = {name: events[name] for name in ("attempt_started", "attempt_failed", "item_landed", "item_blocked")}
    facts["runner's peak memory, MB"] = round(memory / 1e6)
    if count >= 200:
        facts["last hundred items against the first"] = round(span(project, count - 99) / span(project, 1), 2)
    facts["`report` against `status`, in time"] = round(project.seconds_of("report") / project.seconds_of("status"), 1)
    facts["the report's size, MB"] = round((project.root / ".ralphkit/report.html").stat().st_size / 1e6, 1)
    faults = project.faults()
    faults["soaks in which nothing misbehaved"] = int(not events["attempt_failed"])
    faults["wrong exit codes"] = int(runner.returncode != (4 if project.marked("!") else 0))
    return facts, faults


def span(project, first):
    ids = {f"R{n}" for n in range(first, first + 100)}
    times = [datetime.fromisoformat(event["time"]) for event in project.events() if event.get("item") in ids]
    return (times[-1] - times[0]).total_seconds()


SOAKS = {"kills": kills, "items": items, "habits": habits}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("soak", choices=SOAKS)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("--python", default=sys.executable, help="The interpreter of another ralphkit to soak")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        facts, faults = SOAKS[options.soak](Path(folder).resolve(), options.count, options)
    for name, value in (*facts.items(), *faults.items()):
        print(f"{value:>8}  {name}")
    sys.exit(int(any(faults.values())))
