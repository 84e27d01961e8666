import pytest

from support.api_rules import KEY
from support.model_server import Error, Reply, call

WRITE = call("write", path="one.txt", content="one\n")
DONE = Reply("Done.")


@pytest.fixture(autouse=True)
def with_key(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    repo.configure(agent="openai", model="gpt-5", prices={"gpt-5": {"input": 2, "output": 10, "cache_read": 1}})


@pytest.mark.slow
def test_an_item_is_built_on_the_same_tools_and_cached_tokens_have_their_own_price(repo, model):
    both = Reply("Looking.", [("read", {"path": "specs/app.md"}), ("bash", '{"command": ')])
    model.replies += [both, WRITE, Reply("Done.", usage={"prompt_tokens_details": {"cached_tokens": 1000}})]
    assert "gpt-5 at 127.0.0.1, paid for by OPENAI_API_KEY" in repo.run("build").out
    read, malformed = (message["content"] for message in model.requests[1]["messages"][-2:])
    assert (read, model.refusals, repo.read("one.txt")) == (repo.read("specs/app.md"), [], "one\n")
    assert "`bash` takes: command" in malformed
    assert repo.events("run_finished")[0]["cost_usd"] == 0.008
    assert "reasoning_effort" not in model.requests[0]


@pytest.mark.slow
def test_a_local_server_needs_no_key_and_need_not_count_tokens(repo, model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    model.key = "none"
    model.replies += [Reply(calls=WRITE.calls, usage=None), Reply("Done.", usage=None)]
    assert "with no key; the cost limit cannot be held" in repo.run("build", "--model", "local").out
    assert repo.events("run_finished")[0]["cost_usd"] is None


@pytest.mark.slow
def test_passing_faults_are_waits_and_no_call_of_a_broken_reply_runs(repo, model):
    touch = call("bash", command="touch ran").calls
    model.replies += [Error(429, "rate_limit_exceeded", "Slow down", {"retry-after": 1})]
    for how in ("overloaded", "cut", "early"):
        model.replies += [Reply(calls=touch, breaks=how), WRITE]
    model.replies += [Reply(calls=touch, stop="max_tokens"), DONE]
    repo.run("build")
    assert (len(repo.events("waiting")), len(repo.events("attempt_started")), repo.has("ran")) == (4, 1, False)


@pytest.mark.slow
def test_a_full_context_goes_to_a_fresh_session(repo, model):
    model.replies += [WRITE, Error(400, "context_length_exceeded", "Too long"), DONE]
    repo.run("build")
    assert "Take over" in model.answers()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "flags", "remedy"),
    [
        ({"OPENAI_API_KEY": "sk-wrong"}, [], "Check OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": "", "OPENAI_BASE_URL": ""}, [], "needs OPENAI_API_KEY"),
        ({}, ["--model", "gone"], "Check `model`"),
        ({}, [], "credit"),
    ],
)
def test_a_refused_request_ends_the_run_and_blocks_nothing(repo, model, env, flags, remedy):
    model.replies.append(Error(429, "insufficient_quota", "You exceeded your current quota"))
    assert remedy in repo.run("build", *flags, env=env, code=1).err
    assert repo.events("waiting", "attempt_failed") == []


@pytest.mark.slow
def test_without_the_extra_the_message_says_how_to_install_it(repo):
    (repo.outside / "openai.py").write_text("raise ModuleNotFoundError")
    assert "'.[openai]'" in repo.run("build", env={"PYTHONPATH": str(repo.outside)}, code=1).err
