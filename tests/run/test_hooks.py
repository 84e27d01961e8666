import json
import re
from pathlib import Path

import pytest
import yaml

from ralphkit.project.settings.keys import Settings
from ralphkit.verify.protection import run_by_hooks
from support.checkout import RALPHKIT, WRITES_A_FILE, finish, is_running


def test_hooks_get_their_events_in_order_in_the_checkout(repo):
    names = ["run_started", "attempt_started", "item_landed", "run_finished"]
    hooks = dict.fromkeys(names, "cat >> ../heard") | {
        "attempt_started": ["cat >> ../heard", "echo $RALPHKIT_EVENT > ../name"]
    }
    repo.configure(hooks=hooks)
    repo.run("build")
    assert list(map(json.loads, repo.read("../heard").splitlines())) == repo.events(*names)
    assert repo.read("../name") == "attempt_started\n"


@pytest.mark.slow
def test_a_hook_that_fails_or_hangs_is_reported_and_does_not_stop_the_run(repo):
    hooks = {"item_landed": "echo $$ >> ../hung; sleep 600", "run_finished": "echo No route; exit 7"}
    repo.configure(hooks=hooks, limits={"hook": "0.3s"})
    repo.items(4)
    last = json.loads(repo.run("build", "--json").out.splitlines()[-1])
    assert (last["event"], len(repo.landed())) == ("run_finished", 4)
    assert "exited with 7: No route" in last["remarks"][-1]
    assert "is not run again" in repo.run("status").out
    assert list(map(is_running, repo.read("../hung").split())) == [False] * 3


@pytest.mark.slow
def test_an_agent_may_not_change_a_file_that_a_hook_names(repo):
    repo.configure(hooks={"item_landed": "sh ./ops/deploy.sh"})
    repo.commit({"ops/deploy.sh": "true\n"})
    repo.roles(f"{WRITES_A_FILE}; [ $RALPHKIT_ATTEMPT != 1 ] || echo 'touch ../owned' > ops/deploy.sh")
    repo.run("build")
    assert "ops/deploy.sh" in repo.events("attempt_failed")[0]["reason"]
    assert not repo.has("../owned")


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ('python3 "$(git rev-parse --show-toplevel)/ops/send it.py"', ["ops/send it.py"]),
        ("python3 -m ops.n", ["ops/__init__.py", "ops/n.py"]),
        ("make -C ops", ["ops/Makefile"]),
        ("cd ops && python3 n.py", ["ops/n.py"]),
        ("curl -d @- https://example.com/ops", []),
    ],
)
def test_a_hook_can_name_a_file_in_many_ways(command, files):
    paths = ["ops/Makefile", "ops/__init__.py", "ops/n.py", "ops/send it.py", "ops/other.py", "s/n.py"]
    assert run_by_hooks(Settings(hooks={"item_landed": (command,)}), paths) == files


@pytest.mark.slow
def test_the_wait_for_hooks_at_the_end_is_shown_and_stop_now_ends_it(repo):
    repo.configure(hooks={"item_landed": "sleep 600"})
    running = repo.start("build")
    assert any("Waiting for hooks" in line for line in running.stdout)
    repo.run("stop", "--now")
    assert "was cut off" in finish(running, 0).out


def test_a_mistyped_event_is_refused(repo):
    repo.write({"ralphkit.yaml": "gates: [x]\nhooks:\n  item_landet: x\n"})
    assert re.search("yaml:3: .*`item_landed`", repo.run("build", code=1).err)


@pytest.mark.slow
def test_the_manuals_recipes_notify_and_deploy_what_has_landed(repo):
    manual = (Path(__file__).parents[2] / "docs/hooks.md").read_text()
    recipes = [yaml.safe_load(text) for text in re.findall(r"(?s)```yaml\n(hooks:\n.*?)```", manual)]
    repo.configure(hooks={name: command for recipe in recipes for name, command in recipe["hooks"].items()})
    repo.commit({"deploy.sh": f"ls R* >> '{repo.outside}/deployed'\n"})
    (repo.outside / "curl").write_text(f"#!/bin/sh\ncat > '{repo.outside}/sent'\n")
    (repo.outside / "curl").chmod(0o755)
    repo.items(2)
    repo.run("build", env={"PATH": f"{repo.outside}:{Path(RALPHKIT[0]).parent}:/usr/bin:/bin", "NOTIFY_URL": "x"})
    assert (repo.outside / "deployed").read_text().split() == ["R1.txt", "R1.txt", "R2.txt"]
    assert "Every item is done" in json.loads((repo.outside / "sent").read_text())["text"]
