"""The `subagent` and `oracle` tools."""

import signal
import threading

import pytest

from support.api_rules import KEY
from support.checkout import finish, wait_until
from support.model_server import Reply, call

WRITE = call("write", path="one.txt", content="one\n")
DONE = Reply("Done.")
MODELS = {"subagent": "claude-sonnet-4-6", "oracle": "claude-opus-5-6"}
PRICES = {"claude-sonnet-4-6": {"input": 1, "output": 0}}


@pytest.fixture(autouse=True)
def with_key(repo, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    repo.configure(agent="anthropic", models=MODELS, prices=PRICES, limits={"subagents": 2})


def asks(*questions):
    return Reply(calls=[("subagent", {"question": question}) for question in questions])


@pytest.mark.slow
def test_helpers_only_read_have_their_own_models_and_give_just_their_answers_at_a_counted_cost(repo, model):
    prying = [
        ("read", {"path": "specs/app.md"}),
        ("write", {"path": "x", "content": ""}),
        ("bash", {"command": "touch x"}),
    ]
    model.replies += [asks("Where?"), Reply(calls=[*prying, ("subagent", {"question": "Deeper?"})]), Reply("There.")]
    model.replies += [call("oracle", question="Why?"), Reply("Because."), WRITE, DONE]
    repo.run("build")
    assert [answer["is_error"] for answer in model.answers(2)] == [False, True, True, True]
    assert [model.answers(number)[0]["content"] for number in (3, 5)] == ["There.", "Because."]
    assert ("Second." in str(model.requests[-1]), "R1: One" in str(model.requests[1]), repo.has("x")) == (False,) * 3
    assert [model.requests[number]["model"] for number in (1, 4)] == [MODELS["subagent"], MODELS["oracle"]]
    assert repo.events("run_finished")[0]["cost_usd"] == 4 * 0.003 + 2 * 0.001 + 0.006


@pytest.mark.slow
def test_subagents_run_at_the_same_time_up_to_the_cap(repo, model):
    pair, arrivals = threading.Barrier(2, timeout=30), []

    def meet():
        if pair.wait() == 0:
            arrivals.append(len(model.requests))
        pair.wait()

    model.replies += [asks(*"ABCD")]
    model.replies += [Reply(f"Answer {name}", when=f"question\\n\\n{name}", after=meet) for name in "DCBA"]
    model.replies += [WRITE, DONE]
    repo.run("build")
    assert arrivals == [3, 5]
    assert [answer["content"] for answer in model.answers(5)] == [f"Answer {name}" for name in "ABCD"]


@pytest.mark.slow
def test_subagents_stop_at_the_cost_limit(repo, model):
    model.replies += [asks("Where?"), Reply(calls=[("read", {"path": "."})], usage={"input_tokens": 10**6}), DONE]
    repo.run("build", "--max-cost", "1", code=3)
    assert len(model.requests) == 2


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_subagent(repo, model):
    never = threading.Event()
    model.replies += [asks("Where?"), Reply("Late.", after=lambda: never.wait(600))]
    running = repo.start("build", fresh=True)
    wait_until(lambda: len(model.requests) == 2)
    running.send_signal(signal.SIGINT)
    wait_until(lambda: running.poll() is not None)
    finish(running, 130)
