"""Measures how much of a real pytest suite an item and a later build pay for."""

import json
import os
import sys
from pathlib import Path
from statistics import median

from ralphkit.languages.python.runners import tests_of
from ralphkit.languages.survey import Survey

_FILES, _TESTS_IN_A_FILE = 40, 5
_CODE = "import time\n\n\ndef slowly(n):\n    time.sleep(0.04)\n    return n\n"
# Each item adds a function, and a test of it to a file that is there already.
_WORK = r"""
printf '\n\ndef %s(n):\n    return n + 2 if n > 0 else 0\n' "add_$RALPHKIT_ITEM" >> app.py
printf '\n\ndef test_%s():\n    assert [app.add_%s(n) for n in (0, 1)] == [0, 3]\n' \
    "$RALPHKIT_ITEM" "$RALPHKIT_ITEM" >> tests/test_7.py
"""


def suite_runs(bench):
    project = bench.project(1, work=_WORK)
    tests = "".join(f"\n\ndef test_{n}():\n    assert app.slowly({n}) == {n}\n" for n in range(_TESTS_IN_A_FILE))
    files = {"app.py": _CODE} | {f"tests/test_{n}.py": f"import app\n{tests}" for n in range(_FILES)}
    project.write(files)
    gate = tests_of(Survey(project.root, list(files))).gate
    settings = json.loads((project.root / "ralphkit.yaml").read_text())
    settings["gates"] = [{"name": "tests", "run": gate.run, "only": gate.only}]
    # This Python's pytest stands in for one that `setup` would install, which would have no plug-ins.
    project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    project.run("sh", "-c", "git add -A && git commit -m Tests")
    by_hand = f"export PYTHONDONTWRITEBYTECODE=1 RALPHKIT_JUNIT=~/junit.xml; {gate.run} -p no:cacheprovider"

    def build(proof, adds_an_item):
        """Return the suite's time, and in runs of it that of the whole command and that of its item's gates."""
        project.items += adds_an_item
        item = f"- [ ] R{project.items}: One more\n" * adds_an_item
        plan = (project.root / "fix_plan.md").read_text() + item
        project.write({"fix_plan.md": plan, "ralphkit.yaml": json.dumps(settings | {"proof": proof})})
        # The suite is timed beside each build, since the machine's load changes.
        suite = project.seconds("bash", "-c", by_hand)
        return suite, project.build() / suite, _test_time(project) / suite

    build("off", adds_an_item=False)
    suite, later, each = map(median, zip(*(build("off", adds_an_item=True) for _ in range(3)), strict=True))
    against = f"one run of the suite, {suite:.1f} s"
    name = "Test time for each landed item that adds to an existing test file, proof aside"
    yield name, against, f"{each:.2f} times", "at most 1.3", each <= 1.3
    name = "A later `build` of one item, with its last check, proof aside"
    yield name, against, f"{later:.2f} times", "at most 2.3", later <= 2.3
    yield "The same with proof", against, f"{build('report', adds_an_item=True)[1]:.2f} times", "none", True


def _test_time(project):
    """Return the seconds of the gates between the last item's start and its landing."""
    events = list(map(json.loads, (project.root / ".ralphkit/events.jsonl").read_text().splitlines()))
    start, end = (
        max(number for number, event in enumerate(events) if event["event"] == name)
        for name in ("attempt_started", "item_landed")
    )
    return sum(it["seconds"] for it in events[start:end] if it["event"] == "command_finished" and it["stage"] == "gate")
