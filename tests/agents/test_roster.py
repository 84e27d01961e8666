"""Each session goes to the agent and the model that its role, its attempt and the providers' limits call for."""

import json
import re
import time

import pytest

from ralphkit.agents.faults import AgentFault
from ralphkit.agents.roster import Roster
from ralphkit.errors import InputError
from ralphkit.project.plan.formats import parse_plan
from ralphkit.project.settings.loading import load_settings
from ralphkit.project.settings.overrides import Overrides
from ralphkit.session.budget import Budget
from ralphkit.session.meter import JobMeter, WaitTooLong
from ralphkit.session.relief import with_relief
from ralphkit.system.process.halt import Halt
from support.api_rules import KEY
from support.checkout import COMPLETE, PROMISE
from support.model_server import Error, Reply, call

SMALL, LARGE = "claude-sonnet-5-6", "claude-opus-5-6"
WRITE, BREAK, MEND, DONE = (
    call("bash", command="touch one"),
    call("bash", command="touch bug"),
    call("bash", command="mv bug one"),
    Reply("Done"),
)
LIMIT = Error(429, "rate_limit_error", "Later", {"retry-after": 7200})


@pytest.fixture(autouse=True)
def key(monkeypatch, model):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)


def workers(repo):
    return [event["worker"] for event in repo.events("session_started")]


def assigned(repo, mode, attempt=1, flags=None, **settings):
    repo.configure(**settings)
    loaded = (flags or Overrides()).applied_to(load_settings(repo.root))
    return [each.name for each in Roster(repo.root).candidates(loaded, mode, attempt)]


def test_a_ladder_is_climbed_by_attempts_at_an_item_and_ends_at_its_top(repo):
    settings = {"command": "a", "model": "m0", "models": {"build": ["m1", "m2"]}}
    sessions = [("build", 1), ("build", 2), ("build", 3), ("loop", 2), ("plan", 2)]
    assert [assigned(repo, *each, **settings)[0][-2:] for each in sessions] == ["m1", "m2", "m2", "m1", "m0"]


@pytest.mark.slow
def test_another_agent_gets_its_roles_model_and_never_the_main_one(repo):
    settings = {
        "agent": "anthropic",
        "model": SMALL,
        "command": "b",
        "agents": {"review": "command", "plan": "command"},
    }
    settings |= {"models": {"plan": "m1"}, "flags": Overrides(model=LARGE)}
    names = [assigned(repo, mode, **settings) for mode in ("review", "spec", "build")]
    assert names == [["`b`"], ["`b` with m1"], [f"anthropic with {LARGE}"]]


def test_plain_agent_args_are_for_the_main_agent_alone(repo):
    repo.configure(agent="anthropic", agent_args=["--mine"], agents={"review": "command"})
    everyone = Roster(repo.root).everyone(load_settings(repo.root))
    assert {role: agent.settings.own_args for role, agent in everyone.items()} == {"": ("--mine",), "review": ()}


@pytest.mark.parametrize("settings", [{"fallback": "codx"}, {"agents": {"review": "codx"}}])
def test_a_mistyped_agent_is_refused_before_any_session(repo, settings):
    repo.configure(**settings)
    assert "there is no agent `codx`. Did you mean `codex`?" in repo.run("build", code=1).err
    assert repo.prompts == []


@pytest.mark.parametrize(
    ("value", "is_a_field"),
    [
        ("opus", True),
        ("gpt-5.4", True),
        ("`openai/o3`", True),
        ("User", False),
        ("app/user.py", False),
        ("a v2 cart", False),
    ],
)
def test_only_a_models_name_makes_a_field(value, is_a_field):
    texts = {
        "fix_plan.md": f"- [ ] One\n  - model: {value}\n",
        "plan.md": f"## Task 1: One\n- model: {value}\n- [ ] Step\n",
        "prd.json": json.dumps([{"title": "One", "model": value.strip("`")}]),
    }
    for path, text in texts.items():
        plan = parse_plan(path, text)
        assert (bool(plan.roots[0].values("model")), bool(plan.roots[0].notes)) == (is_a_field, not is_a_field)
        assert plan.doubts == ()


@pytest.mark.slow
def test_the_second_attempt_takes_the_next_model_unless_the_item_names_one(repo, model):
    repo.configure(agent="anthropic", models={"build": [SMALL, LARGE]})
    repo.items(2, R2=f"- model: {LARGE}")
    model.replies += [BREAK, DONE, MEND, DONE, call("bash", command="touch two"), DONE]
    assert f"build session by anthropic with {LARGE}" in repo.run("build").out
    assert [request["model"] for request in model.requests] == [SMALL] * 2 + [LARGE] * 4


@pytest.mark.slow
def test_a_builder_cannot_choose_a_model_for_the_work_that_it_adds(repo):
    repo.roles(
        "touch $RALPHKIT_ITEM; grep -q More fix_plan.md || printf -- '- [ ] More\\n  - model: opus\\n' >> fix_plan.md"
    )
    repo.run("build")
    assert repo.read("fix_plan.md") == "- [x] R1: One\n- [x] R2: More\n"


@pytest.mark.slow
def test_one_agent_reviews_the_work_of_another(repo, model):
    repo.configure(review=True, agents={"review": "anthropic"})
    model.replies += [Reply(PROMISE)]
    assert f"For review, anthropic: {SMALL}, paid for by ANTHROPIC_API_KEY." in repo.run("build").out
    assert (len(repo.prompts), len(model.requests), workers(repo), repo.landed()) == (1, 1, ["", "anthropic"], ["R1"])


@pytest.mark.slow
def test_the_fallback_goes_on_from_the_files_and_takes_the_next_item_too(repo, model):
    repo.configure(agent="anthropic", fallback="command")
    repo.commit({"lib/AGENT.md": "Mind the step.\n"})
    repo.items(2)
    model.replies += [WRITE, LIMIT]
    out = repo.run("build").out
    assert "anthropic has to wait 2h" in out
    assert ("takes over: `bash" in out, "`command` is not used" in out) == (True, False)
    assert (len(model.requests), repo.events("waiting", "attempt_failed")) == (2, [])
    assert repo.events("item_landed")[0]["files"] == ["R1.txt", "one"]
    assert ["earlier session" in prompt for prompt in repo.prompts] == [True, False]
    # Only a built-in agent can be shown a nested sign as it works.
    assert ["Mind the step" in text for text in (json.dumps(model.requests), *repo.prompts)] == [False, True, True]


@pytest.mark.slow
def test_a_short_wait_is_sat_out_and_a_long_one_goes_to_the_other_model(repo, model):
    repo.configure(agent="anthropic", model=LARGE, fallback=SMALL)
    model.replies += [Error(429, "rate_limit_error", "Soon", {"retry-after": 1}), LIMIT, WRITE, DONE]
    repo.run("build")
    assert [request["model"] for request in model.requests] == [LARGE, LARGE, SMALL, SMALL]


@pytest.mark.slow
def test_if_the_fallback_is_at_a_limit_too_the_run_waits_for_the_first_to_be_free(repo, model):
    repo.configure(agent="anthropic", model=LARGE, fallback=SMALL)
    model.replies += [LIMIT, Error(429, "rate_limit_error", "Later", {"retry-after": 600})]
    repo.run("build", "--max-time", "4s", code=3)
    [wait] = repo.events("waiting")
    assert (round(wait["seconds"], -1), f"{SMALL} is the first to be free" in wait["reason"]) == (600, True)


@pytest.mark.slow
def test_a_broken_fallback_is_given_up_and_the_run_waits(repo, model):
    repo.configure(agent="anthropic", model=LARGE, fallback=SMALL)
    model.replies += [LIMIT, Error(401, "authentication_error", "No")]
    out = repo.run("build", "--max-time", "4s", code=3).out
    assert (f"{SMALL} is given up" in out, round(repo.events("waiting")[0]["seconds"], -2)) == (True, 7200)


@pytest.mark.slow
def test_a_fallback_that_keeps_crashing_is_given_up_and_costs_no_attempt(repo, model):
    repo.configure(agent="anthropic", fallback={"command": "echo Log in first >&2; exit 1"})
    model.replies += [WRITE, LIMIT]
    out = " ".join(repo.run("build", "--max-time", "8s", code=3).out.split())
    assert "is given up for this run. The agent failed 3 times in a row" in out
    assert (repo.events("attempt_failed"), round(repo.events("waiting")[0]["seconds"], -2)) == ([], 7200)


def test_a_fallback_that_was_given_up_still_takes_its_own_role(repo):
    repo.configure(command="a", fallback={"command": "b"}, agents={"review": {"command": "b"}})
    settings, roster = load_settings(repo.root), Roster(repo.root)
    meter, endings = JobMeter(Budget(settings.limits, bool), print, Halt()), [WaitTooLong("", 0.2), AgentFault("No")]

    def work(chosen):
        if endings:
            raise endings.pop(0)
        return chosen.name

    names = [with_relief(roster, roster.candidates(settings, mode), meter, print, work) for mode in ("build", "review")]
    assert (names, endings) == (["`a`", "`b`"], [])


def test_a_step_of_the_ladder_that_is_also_the_fallback_keeps_the_other_roles_models(repo):
    repo.configure(command="a", models={"build": ["m1", "m2"], "subagent": "m0"}, fallback="m1")
    [only] = Roster(repo.root).candidates(load_settings(repo.root), "build")
    assert (only.model, only.settings.model_for("subagent")) == ("m1", "m0")


@pytest.mark.slow
def test_a_run_says_that_its_agent_takes_no_mcp_servers(repo):
    repo.configure(mcp={"docs": "python3 server.py"}, fallback="anthropic")
    assert re.findall(r"`(\w+)` gets none of the servers", repo.run("build").out) == ["command", "anthropic"]


def test_an_acp_agents_name_is_not_taken_for_a_model(repo):
    repo.configure(fallback="copilot")
    assert "Write {agent: acp" in repo.run("build", code=1).err


def test_the_first_agent_works_again_once_its_limit_is_over(repo):
    repo.configure(command="a", fallback={"command": "b"})
    settings, roster, said = load_settings(repo.root), Roster(repo.root), []
    candidates, meter = roster.candidates(settings, "build"), JobMeter(Budget(settings.limits, bool), print, Halt())
    names = []
    for seconds in (60, 0.001):
        roster.rest(candidates[0], seconds)
        time.sleep(0.002)
        names.append(with_relief(roster, candidates, meter, said.append, lambda chosen: chosen.name))
    assert names == ["`b`", "`a`"]
    assert [event.text.partition(",")[0] for event in said] == ["The usage limit is over"]


@pytest.mark.slow
def test_a_replay_plays_every_role(repo):
    repo.configure(review=True, agents={"review": {"command": f"{COMPLETE}; :"}}, fallback="anthropic")
    start = repo.git("rev-parse", "HEAD")
    repo.run("build", "--record", repo.outside / "run.yaml")
    repo.git("switch", "-qc", "again", start)
    repo.configure(review=True, agents={"review": "codex"}, fallback="claude")
    repo.run("build", "--replay", repo.outside / "run.yaml")
    assert repo.landed() == ["R1"]


@pytest.mark.slow
def test_doctor_tries_the_agent_of_each_role_and_the_fallback(repo):
    repo.configure(agents={"plan": "anthropic"}, fallback={"agent": "command", "command": "no-such-agent"})
    repo.items(1)
    out = repo.run("doctor", code=None).out
    assert all(text in " ".join(out.split()) for text in ("For plan, anthropic", "would not find `no-such-agent`"))


def test_another_command_is_another_agent_and_gets_neither_the_main_model_nor_its_flags(repo):
    others = {"agents": {"review": {"command": "b"}}, "fallback": {"agent": "acp", "command": "c"}}
    repo.configure(agent="acp", command="a", model="m0", agent_args=["--mine"], **others)
    everyone = Roster(repo.root).everyone(load_settings(repo.root)).values()
    found = [(each.settings.agent, each.settings.model, each.settings.own_args) for each in everyone]
    assert found == [("acp", "m0", ("--mine",)), ("acp", None, ()), ("acp", None, ())]


def test_a_command_alone_gives_a_role_to_that_command(repo):
    assert assigned(repo, "review", agent="anthropic", agents={"review": {"command": "b"}}) == ["`b`"]


@pytest.mark.parametrize(("agent", "flags"), [("command", ("--mine",)), ("anthropic", ())])
def test_plain_agent_args_do_not_follow_a_flag_to_another_agent(repo, agent, flags):
    repo.configure(agent_args=["--mine"])
    assert Overrides(agent=agent).applied_to(load_settings(repo.root)).own_args == flags


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"fallback": "openai"}, "`fallback: {agent: openai, model: NAME}`"),
        ({"agents": {"review": "openai"}}, "`review: {agent: openai, model: NAME}`"),
        ({"fallback": False}, "To have no fallback, take the line out"),
        ({"fallback": "none"}, "To have no fallback, take the line out"),
        ({"agent_args": {"codx": ["--x"]}}, "there is no agent `codx`. Did you mean `codex`?"),
    ],
)
def test_a_fault_in_the_settings_of_another_agent_is_named_with_a_remedy_that_works(repo, settings, problem):
    repo.configure(**settings)
    with pytest.raises(InputError, match=f"^ralphkit.yaml:[67]: .*{re.escape(problem)}"):
        Roster(repo.root).everyone(load_settings(repo.root))


@pytest.mark.slow
def test_a_recording_has_the_work_from_before_the_fallback_took_over(repo, model):
    repo.configure(agent="anthropic", model=LARGE, fallback=SMALL)
    model.replies += [WRITE, LIMIT, call("bash", command="touch two"), DONE]
    start = repo.git("rev-parse", "HEAD")
    repo.run("build", "--record", repo.outside / "run.yaml")
    repo.git("switch", "-qc", "again", start)
    repo.run("build", "--replay", repo.outside / "run.yaml")
    assert repo.git("ls-files", "one", "two").split() == ["one", "two"]
