"""Each case runs on a recorded stream, and on the real CLI under `make test-agents`."""

import os
import signal

import pytest

from support.checkout import finish, wait_until
from support.clis import NAMES, SECONDS_TO_RESET, WORK, RealCli, RecordedCli

RECORDED = [pytest.param((RecordedCli, name), id=f"recorded {name}") for name in NAMES]
REAL = [pytest.param((RealCli, name), id=f"real {name}", marks=pytest.mark.agents) for name in NAMES]


@pytest.fixture(params=[*RECORDED, *REAL])
def cli(request, repo, model, monkeypatch):
    kind, name = request.param
    yield (cli := kind(name, repo, model, monkeypatch))
    if kind is RealCli and os.environ.get("RECORD_STREAMS"):
        cli.save_stream()


def test_an_item_lands_with_its_calls_tokens_and_cost_and_talk_of_limits_is_no_wait(cli, repo):
    cli.will("build")
    repo.run("build")
    assert (repo.landed(), repo.read("one.txt")) == (["R1"], "one\n")
    assert [event["subject"] for event in repo.events("tool_called")] == [WORK]
    assert [event["text"][:8] for event in repo.events("agent_said")] == ["Working.", "Added a "]
    (ended,) = repo.events("run_finished")
    assert ended["tokens"] == 2200
    assert ended["cost_usd"] == (0.009 if cli.name == "opencode" else 0.006)
    assert repo.events("waiting", "remark") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "remedy"),
    [
        ("have_a_bad_key", "Run `{name}"),
        ("have_no_login", "Run `{name}"),
        ("not_know_the_model", "Set `model`"),
        ("refuse_a_tool", "refused the agent"),
    ],
)
def test_a_fault_of_the_set_up_ends_the_run_with_its_remedy_and_costs_no_attempt(cli, repo, scenario, remedy):
    cli.will(scenario)
    assert remedy.format(name=cli.name) in repo.run("build", code=1).err
    assert (len(repo.events("session_started")), repo.events("attempt_failed", "item_blocked")) == (1, [])
    assert len(cli.model.refusals) <= 3  # Left to itself, one would go on trying for minutes.


@pytest.mark.slow
def test_a_usage_limit_is_a_wait_until_its_reset(cli, repo):
    cli.will("hit_a_limit")
    running = repo.start("build")
    wait_until(lambda: running.poll() is not None or any(each["seconds"] > 99 for each in repo.events("waiting")))
    running.send_signal(signal.SIGINT)
    finish(running, 130)
    until_reset = 300 if cli.name == "opencode" else SECONDS_TO_RESET  # It does not tell.
    assert repo.events("waiting")[-1]["seconds"] == pytest.approx(until_reset, abs=100)
    assert repo.events("attempt_failed", "item_blocked") == []
