"""`agent: acp`, with a scripted agent on the SDK, and with commands that do not speak the protocol."""

import json
import shlex
import signal
import sys

import pytest

from support import acp_agent
from support.checkout import finish, is_running, wait_until
from support.clis import WORK

pytestmark = pytest.mark.slow

TOKENS = {"totalTokens": 1100, "inputTokens": 1000, "outputTokens": 100, "cachedReadTokens": 400}
PRICES = {"large": {"input": 2, "output": 10, "cache_read": 1}}


def dollars(amount, currency="USD"):
    return ["use", {"cost": {"amount": amount, "currency": currency}}]


def in_a_shell(work):
    """An agent that starts at once, and needs no Python."""
    greeting, opened, ended = (
        f"echo '{json.dumps({'jsonrpc': '2.0', 'id': id, 'result': result})}'"
        for id, result in enumerate([{"protocolVersion": 1}, {"sessionId": "one"}, {"stopReason": "end_turn"}])
    )
    return f"read -r _; {greeting}; read -r _; {opened}; read -r _; {work}; {ended}; read -r _"


class Agent:
    def __init__(self, repo):
        self.repo, self.folder = repo, repo.outside / "agent"
        self.folder.mkdir()
        self.command = shlex.join([sys.executable, acp_agent.__file__, str(self.folder / "script")])

    def plays(self, *steps, settings=(), **script):
        (self.folder / "script").write_text(json.dumps({"steps": steps, "notes": str(self.folder / "notes"), **script}))
        self.repo.configure(**{"agent": "acp", "command": self.command, **dict(settings)})

    @property
    def notes(self):
        lines = (self.folder / "notes").read_text().split("\n")[:-1] if (self.folder / "notes").exists() else ()
        return {key: value for line in lines for key, value in json.loads(line).items()}


@pytest.fixture
def agent(repo):
    return Agent(repo)


def spent(repo):
    (ended,) = repo.events("run_finished")
    return ended["tokens"], ended["cost_usd"]


def test_an_item_lands_and_each_call_is_allowed_once_and_shown_as_it_runs(agent, repo):
    journal = shlex.quote(str(repo.root / ".ralphkit/events.jsonl"))
    work = f"grep -q tool_called {journal} && {WORK}"
    settings = {"agent_args": ["--x", "$HOME; y"], "mcp": {"browser": "serve"}, "limits": {"prompt": 200_000}}
    agent.plays(["say", "Work"], ["say", "ing."], ["run", work], ["read", "/x"], ["say", "Done."], settings=settings)
    repo.commit({"AGENT.md": f"{'Be brief. ' * 20_000}That is all."})  # It is more than a pipe holds.
    repo.run("build")
    assert (repo.landed(), repo.read("one.txt")) == (["R1"], "one\n")
    assert [(event["tool"], event["subject"]) for event in repo.events("tool_called")] == [("execute", work)]
    assert [event["text"] for event in repo.events("agent_said")] == ["Working.", "Done."]
    assert "That is all." in agent.notes["prompt"]
    assert [agent.notes[key] for key in ("flags", "servers", "refused")] == [["--x", "$HOME; y"], ["browser"], -32601]
    assert spent(repo) == (0, None)


@pytest.mark.parametrize(
    ("steps", "model", "expected"),
    [
        ([["use", {"cumulativeUsage": TOKENS}], dollars(0.25), dollars(0.5)], "large", (1100, 0.5)),
        ([["end", "end_turn", TOKENS]], "large", (1100, 0.0026)),
        ([dollars(0), dollars(3, "credits"), ["end", "end_turn", TOKENS]], "small", (1100, None)),
    ],
)
def test_usage_is_a_running_total_and_an_unknown_cost_is_not_zero(agent, repo, steps, model, expected):
    agent.plays(["run", WORK], *steps, has_options=True, settings={"model": model, "effort": "high", "prices": PRICES})
    repo.run("build")
    assert (spent(repo), agent.notes["model"], agent.notes["thinking"]) == (expected, model, "high")


def test_a_model_that_cannot_be_chosen_is_mentioned_and_does_not_set_the_price(agent, repo):
    agent.plays(["run", WORK], ["end", "end_turn", TOKENS], settings={"model": "large", "prices": PRICES})
    assert "lets no client choose a model" in " ".join(repo.run("build").out.split())
    assert spent(repo) == (1100, None)


def test_at_the_cost_limit_it_is_cancelled_and_its_next_call_is_not_allowed(agent, repo):
    late = f"touch {shlex.quote(str(repo.outside / 'late'))}"
    agent.plays(["run", WORK], dollars(2), ["run", late], ["wait"], dollars(2.5), ["end", "cancelled"])
    assert "$1.00" in repo.run("build", "--max-cost", "1", code=3).err
    assert (agent.notes["cancelled"], (repo.outside / "late").exists()) == (True, False)
    assert (spent(repo), repo.events("attempt_failed")) == ((0, 2.5), [])


def test_work_that_ends_above_the_cost_limit_is_kept(agent, repo):
    agent.plays(["run", WORK], dollars(2))
    repo.run("build", "--max-cost", "1", code=None)
    assert repo.landed() == ["R1"]


@pytest.mark.parametrize("how", ["Ctrl-C", "stop"])
def test_it_is_cancelled_when_the_run_is_stopped(agent, repo, how):
    agent.plays(["run", WORK], ["wait"], dollars(0.5), ["end", "cancelled"])
    running = repo.start("build", fresh=True)
    wait_until(lambda: "waiting" in agent.notes)
    running.send_signal(signal.SIGINT) if how == "Ctrl-C" else repo.run("stop", "--now")
    assert finish(running, None).code != 0
    assert (agent.notes["cancelled"], spent(repo), repo.landed()) == (True, (0, 0.5), [])
    assert repo.events("attempt_failed") == []


@pytest.mark.parametrize(("limit", "reason"), [("session", "ran past its limit"), ("idle", "was silent")])
def test_at_a_time_limit_it_is_cancelled_and_its_work_is_unfinished_whatever_it_answers(repo, limit, reason):
    command = in_a_shell(f"{WORK}; head -n 1 > '{repo.outside}/heard'")
    repo.configure(agent="acp", command=command, limits={limit: "2s"})
    repo.run("build", "-n", "1", code=3)
    assert reason in repo.events("attempt_failed")[0]["reason"]
    assert json.loads((repo.outside / "heard").read_text())["method"] == "session/cancel"


def test_one_that_ignores_the_cancellation_is_ended_with_its_commands(agent, repo):
    pid = repo.outside / "pid"
    agent.plays(["run", f"echo $$ > {shlex.quote(str(pid))}; exec sleep 600"])
    running = repo.start("build", fresh=True)
    wait_until(lambda: pid.exists() and pid.read_text())
    running.send_signal(signal.SIGINT)
    finish(running, 130)
    assert (is_running(int(pid.read_text())), spent(repo)) == (False, (0, None))


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (["end", "max_turn_requests"], "limit on requests"),
        (["fail", -32603, "Internal error", {"details": "It broke."}], "It broke."),
        (["sh", "kill -9 $PPID"], "was killed"),
    ],
)
def test_a_turn_that_does_not_reach_its_end_lands_nothing(agent, repo, ending, reason):
    agent.plays(["run", WORK], ending)
    repo.run("build", "-n", "1", code=3)
    assert (reason in repo.events("attempt_failed")[0]["reason"], repo.landed()) == (True, [])


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        ([-32003, "Used up"], 300),
        ([-32000, "Failed", {"details": "Rate limit reached. Try again in 1 hour 5 minutes."}], 3900),
    ],
)
def test_a_rate_limit_is_a_wait(agent, repo, error, seconds):
    agent.plays(["fail", *error])
    running = repo.start("build")
    wait_until(lambda: running.poll() is not None or repo.events("waiting"))
    running.send_signal(signal.SIGINT)
    finish(running, 130)
    assert (repo.events("waiting")[0]["seconds"], repo.events("attempt_failed")) == (seconds, [])


@pytest.mark.parametrize(
    ("script", "remedy"),
    [
        ({"refuses": [-32000, "No"]}, "Log in with the agent's own command"),
        ({"version": 2}, "speaks version 2"),
        ({"has_options": True, "settings": {"model": "gone"}}, "one of its own: small, large"),
        ({"settings": {"mcp": {"far": "http://127.0.0.1:9/mcp"}}}, "takes no MCP server by `url`"),
        ({}, "offered no way to allow Shell"),
        ({"settings": {"command": "no-such-agent --acp"}}, "not found. Install it"),
        ({"settings": {"command": "echo 'Usage: agent'; echo '{broken'"}}, "It printed: Usage: agent"),
        ({"settings": {"command": "echo Hello; sleep 600", "limits": {"idle": "1s"}}}, "opened no session"),
        ({"settings": {"command": """read -r _; echo '{"id": 0, "result": 1}'; cat"""}}, "breaks the Agent Client"),
    ],
)
def test_a_fault_of_the_set_up_ends_the_run_with_its_remedy_and_costs_no_attempt(agent, repo, script, remedy):
    agent.plays(["run", WORK, ["reject_once"]], **script)
    assert remedy in repo.run("build", code=1).err
    assert (len(repo.events("session_started")), repo.events("attempt_failed", "item_blocked")) == (1, [])


@pytest.mark.parametrize(("name", "code"), [("Copilot", 1), ("Another", 0)])
def test_only_copilots_last_words_can_be_a_fault(agent, repo, name, code):
    failure = "Error: Authentication failed with provider (HTTP 401)."
    agent.plays(["run", WORK], ["say", "Info: Request failed. Retrying..."], ["say", failure], name=name)
    assert ("Log in with" in repo.run("build", code=code).err) == bool(code)
    assert repo.events("attempt_failed") == []


def test_stray_output_among_its_messages_is_passed_over(agent, repo):
    unknown = {"method": "session/update", "params": {"sessionId": "one", "update": {"sessionUpdate": "new_kind"}}}
    lines = ["Welcome!", "{broken", json.dumps(unknown), '{"id": [], "method": 1}', '{"id": 77, "error": 1}']
    agent.plays(["sh", f"printf '%s\\n' {shlex.join(lines)}"], ["run", WORK])
    assert (repo.run("build").err, repo.landed()) == ("", ["R1"])


def test_without_its_command_or_its_extra_it_says_what_to_add(repo):
    repo.configure(agent="acp", command=None)
    assert "`command: gemini --acp`" in repo.run("build", code=1).err
    (repo.outside / "sitecustomize.py").write_text("import sys; sys.modules['acp'] = None")
    path = ":".join([str(repo.outside), *sys.path])
    assert "pip install '.[acp]'" in repo.run("build", code=1, env={"PYTHONPATH": path}, fresh=True).err


def test_it_works_inside_the_sandbox(repo, sandbox):
    (repo.outside / "secret").write_text("private")
    work = f"{{ cat '{repo.outside}/secret'; echo > '{repo.root}/escaped'; echo $RALPHKIT_ITEM; }} > seen.txt"
    repo.configure(agent="acp", command=in_a_shell(work), sandbox=sandbox)
    repo.run("build")
    assert (repo.read("seen.txt"), repo.has("escaped")) == ("R1\n", False)


def test_a_login_that_runs_out_during_a_session_gets_a_fresh_session_and_costs_no_attempt(agent, repo):
    agent.plays(["run", WORK], ["say", "Done."])
    script = agent.folder / "script"
    renewed = script.rename(agent.folder / "renewed")
    agent.plays(["run", shlex.join(["cp", str(renewed), str(script)])], ["fail", -32000, "Not logged in"])
    repo.run("build")
    assert (repo.landed(), repo.events("attempt_failed")) == (["R1"], [])
    assert "ran out during the session" in repo.events("waiting")[0]["reason"]
