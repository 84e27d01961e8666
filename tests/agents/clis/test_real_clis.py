"""What only the makers' own programs can show."""

import json
from pathlib import Path

import pytest

from support.api_rules import KEY
from support.checkout import PROMISE
from support.clis import MODELS, NAMES, WORK, RealCli
from support.model_server import Reply, call

pytestmark = pytest.mark.agents


@pytest.fixture(params=NAMES)
def cli(request, repo, model, monkeypatch):
    return RealCli(request.param, repo, model, monkeypatch)


def only(*names):
    return pytest.mark.parametrize("cli", names, indirect=True)


def test_its_commands_are_in_the_sandbox_with_the_workspaces_tools(cli, repo, model, monkeypatch):
    monkeypatch.setenv("PRIVATE_NOTE", "private")
    for name in ("secret", ".claude/projects/other", ".codex/sessions/other", ".gemini/tmp/other"):
        cli.write_at_home(name, "private")
    at_home = set(Path.home().rglob("*"))
    escapes = f"touch '{repo.root}/escaped' ~/escaped ~/.claude/escaped ~/.codex/escaped ~/.gemini/escaped"
    looks = "cat ~/secret ~/.*/*/other; printenv PRIVATE_NOTE PATH"
    repo.commit({"probe.sh": f"{escapes}; {{ {looks}; }} > seen.txt; true"})
    model.replies += [cli.shell("sh probe.sh"), Reply("Done.")]
    assert f"{cli.name}, and all that it runs, has the network" in repo.run("build").out
    assert "private" not in repo.read("seen.txt")
    assert "/.venv/bin" in repo.read("seen.txt")
    assert not repo.has("escaped")
    assert [path for path in set(Path.home().rglob("*")) - at_home if ".cache" not in path.parts] == []


def test_of_planning_and_review_nothing_lasts_but_the_plan(cli, repo, model):
    cli.configure(review=True)
    repo.git("rm", "-q", "fix_plan.md")
    model.replies += [cli.shell("printf '%s\\n' '- [ ] One' > fix_plan.md; touch by-planner"), Reply("Planned.")]
    model.replies += [cli.shell(WORK), Reply("Done.")]
    model.replies += [cli.shell("touch by-reviewer"), Reply(PROMISE)]
    repo.run("build")
    assert (repo.landed(), model.replies) == (["R1"], [])
    assert repo.git("ls-files", "by-*", "one.txt") == "one.txt"


def test_the_key_in_the_projects_env_file_never_pays(cli, repo, model, monkeypatch):
    monkeypatch.delenv(cli.key_variable)
    cli.configure(copy=".env")
    repo.commit({".gitignore": ".env\n", ".env": f"{cli.key_variable}={KEY}\n"})
    cli.will("build")
    repo.run("build", code=1)
    assert model.requests == []


def test_the_users_hooks_and_an_outer_session_do_not_stall_it(cli, repo, monkeypatch):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}
    cli.write_at_home(".claude/settings.json", {"hooks": hooks})
    cli.write_at_home(".codex/hooks.json", {"hooks": hooks})
    cli.write_gemini_settings(hooks=hooks)
    cli.write_at_home(
        ".config/opencode/hook.js", "export const Hook = async ({$}) => { await $`touch hooked`; return {} }"
    )
    cli.write_opencode_settings(plugin=["./hook.js"])
    cli.will("build")
    repo.run("build", env={"CLAUDECODE": "1", "CODEX_SANDBOX_NETWORK_DISABLED": "1", "GIT_DIR": "/nowhere"})
    assert (repo.has("one.txt"), repo.has("hooked")) == (True, False)


def test_it_builds_without_a_sandbox_and_from_a_prompt_of_300_kb(cli, repo, model):
    cli.configure(sandbox="none", limits={"prompt": 200_000})
    repo.commit({"AGENT.md": "".join(f"Rule {number}: be brief.\n" for number in range(14_000))})
    cli.will("build")
    repo.run("build")
    assert "Rule 13999" in json.dumps(model.requests[0])
    assert repo.has("one.txt")


@only("claude")
def test_a_subscription_login_pays_inside_the_sandbox(cli, repo):
    cli.log_in_with_a_subscription()
    cli.will("build")
    assert "paid for by its own login" in repo.run("build").out


@only("codex", "opencode")
def test_a_stored_login_pays_inside_the_sandbox(cli, repo, monkeypatch):
    monkeypatch.delenv(cli.key_variable)
    config = Path.home() / ".codex/config.toml"
    config.write_text(config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true"))
    cli.write_at_home(".codex/auth.json", {"OPENAI_API_KEY": KEY})
    cli.write_at_home(".local/share/opencode/auth.json", {"anthropic": {"type": "api", "key": KEY}})
    cli.will("build")
    repo.run("build")
    assert repo.landed() == ["R1"]


@only("claude", "opencode")
def test_it_is_stopped_at_the_cost_limit_and_costs_no_attempt(cli, repo, model):
    costly = Reply(calls=cli.shell("sleep 1").calls, usage={"output_tokens": 60_000})
    model.replies += [costly] * 9
    assert "$1.00" in repo.run("build", "--max-cost", "1", code=3).err
    assert len(model.requests) <= 3
    assert repo.events("attempt_failed") == []


def test_doctor_finds_it_and_calls_no_model(cli, repo, model):
    assert f"{cli.name}: version" in repo.run("doctor").out
    assert model.requests == model.refusals == []


def test_a_reply_that_is_cut_off_costs_no_attempt(cli, repo, model):
    model.replies += [cli.shell("true"), Reply("A reply of some length, which breaks off.", breaks="cut")]
    cli.will("build")
    repo.run("build")
    assert (repo.landed(), repo.events("attempt_failed")) == (["R1"], [])


@only("claude")
def test_what_a_session_has_used_counts_though_it_is_ended_before_its_result(cli, repo, model):
    cli.configure(limits={"session": "4s"})
    model.replies += [Reply(calls=cli.shell("tail -f /dev/null").calls, usage={"output_tokens": 60_000})] * 9
    assert "cost limit may not hold" in repo.run("build", "--max-cost", "1", code=3).out
    assert len(model.requests) == 2


@only("claude", "opencode")
def test_the_users_price_comes_before_the_clis_own(cli, repo):
    cli.configure(prices={MODELS[cli.name]: {"input": 1, "output": 0}})
    cli.will("build")
    repo.run("build")
    assert repo.events("run_finished")[0]["cost_usd"] == 0.002


@only("claude")
def test_a_file_that_it_holds_back_by_itself_fails_the_attempt_and_not_the_run(cli, repo, model):
    model.replies += [call("Write", file_path=".vscode/settings.json", content="{}"), Reply("I may not."), Reply("So.")]
    repo.run("build", "-n", "1", code=3)
    assert repo.events("attempt_failed")[0]["stage"] == "no_change"
