import subprocess
import sys

import pytest

from support.api_rules import KEY
from support.model_server import Reply, call


def dedup(folder, text, key):
    (folder.outside / "in.csv").write_text(text)
    command = [sys.executable, "-m", "csv_dedup", folder.outside / "in.csv", "--key", key]
    return subprocess.run(command, cwd=folder.root, capture_output=True, text=True)


@pytest.mark.slow
def test_it_mends_a_test_catches_a_hollow_one_finds_a_sign_and_leaves_a_working_program(folder, model):
    out = folder.run("demo", ".").out
    assert "no model is running" in out
    assert model.requests == model.refusals == []
    story = folder.events("planned", "sign_shown", "attempt_failed", "item_landed")
    assert [event["event"] for event in story[:6]] == [
        *("planned", "sign_shown", "item_landed", "attempt_failed", "item_landed", "attempt_failed")
    ]
    assert (story[5]["stage"], story[5]["item"]) == ("proof", "R3")
    assert "test_first_row_wins" in story[3]["detail"]
    assert "[-exactly.-] {+without regard to case.+}" in out
    assert folder.goals() == ["full", "audit", "changed", "audit"]
    assert folder.landed() == ["R1", "R2", "R3", "R4"]
    assert dedup(folder, "id\nAda\nADA\n", "id").stdout == "id\nAda\n"
    assert folder.git("status", "--porcelain") == ""

    assert dedup(folder, 'z,id\n"a,\n""b""",2\nc,1\nd,2\n', "id").stdout == 'z,id\n"a,\n""b""",2\nc,1\n'
    missing = dedup(folder, "name,email\n", "mail")
    assert (missing.returncode, missing.stdout) == (2, "")
    assert "name, email" in missing.stderr


@pytest.mark.slow
def test_another_agent_gets_the_same_job_without_the_script(folder, model):
    model.replies += [call("write", path="fix_plan.md", content="- [ ] All of it\n"), Reply("Planned.")]
    model.replies += [call("write", path="csv_dedup/__main__.py", content="print('mine')"), Reply("Built.")]
    model.replies += [Reply("<promise>COMPLETE</promise>")]
    assert "  mine" in folder.run("demo", ".", "--agent", "anthropic", env={"ANTHROPIC_API_KEY": KEY}).out
    assert "First row wins" in str(model.requests[0])
    assert not folder.has("turns.yaml")


@pytest.mark.parametrize(
    ("agent", "code"),
    [
        pytest.param("anthropic", 1, marks=pytest.mark.slow),  # It loads the SDK.
        ("nobody", 1),
        ("command", 2),
        ("acp", 2),
    ],
)
def test_an_agent_that_cannot_start_leaves_the_folder_empty(folder, agent, code):
    folder.run("demo", ".", "--agent", agent, code=code)
    assert list(folder.root.iterdir()) == []


def test_it_refuses_a_folder_that_is_in_use(repo):
    assert "not empty" in repo.run("demo", ".", code=1).err
    assert not repo.has("csv_dedup")
