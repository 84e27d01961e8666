"""A refresh token works only once, however many jobs have a copy of it."""

import json
import time
from pathlib import Path
from threading import Barrier

import pytest

from support.clis import MODELS, RealCli, RecordedCli
from support.model_server import Reply
from support.token_server import TokenServer

RESULT = json.dumps({"type": "result", "is_error": False, "result": "Done.", "total_cost_usd": 0.5})
REFUSED = json.dumps({"type": "result", "is_error": True, "result": "Log in again", "api_error_status": 401})
SAID = json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": "Working."}]}})
PLACES = {"claude": ".claude/.credentials.json", "opencode": ".local/share/opencode/auth.json"}


def login(age, seconds_left):
    expiry = int((time.time() + seconds_left) * 1000)
    return json.dumps({"claudeAiOauth": {"refreshToken": f"refresh-{age}", "expiresAt": expiry}})


@pytest.fixture
def stand_in(repo, model, monkeypatch):
    """Returns a function that logs in, and puts a script in claude's place. All its sessions can write to $SHARED."""

    def make(seconds_left, script, kind="bwrap"):
        (shared := repo.outside / "shared").mkdir()
        sandbox = {"kind": kind, "login": [str(shared)], "agent_env": [f"SHARED={shared}"]}
        RecordedCli("claude", repo, model, monkeypatch).configure(sandbox=sandbox)
        (file := Path.home() / PLACES["claude"]).parent.mkdir(parents=True)
        file.write_text(login("old", seconds_left))
        (repo.outside / "bin/claude").write_text(f"""#!/bin/bash
            [[ $1 = -p ]] || exec echo 9.0.0
            LOGIN=~/{PLACES["claude"]}
            await() {{ for _ in {{1..400}}; do eval "$1" && return; sleep 0.05; done; exit 1; }}
            {script}
            touch $RALPHKIT_ITEM.txt; echo '{RESULT}'
        """)
        return file

    return make


def log_in_to_codex(cli, server):
    config, auth = Path.home() / ".codex/config.toml", Path.home() / ".codex/auth.json"
    provider = config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true")
    config.write_text(f'chatgpt_base_url = "{cli.model.url}/backend-api"\n{provider}')
    old = {"tokens": {**server.tokens, "account_id": "account"}, "last_refresh": "2026-01-01T00:00:00Z"}
    cli.write_at_home(auth, old)
    return auth, {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{server.url}/oauth/token"}


def log_in_to_claude(cli, server):
    tokens = {"accessToken": server.tokens["access_token"], "refreshToken": server.tokens["refresh_token"]}
    about = {"expiresAt": server.expiry * 1000, "scopes": ["user:inference"], "subscriptionType": "max"}
    cli.write_at_home(PLACES["claude"], {"claudeAiOauth": tokens | about})
    return Path.home() / PLACES["claude"], server.as_a_proxy(cli.repo.outside)


def log_in_to_opencode(cli, server):
    """Of the providers whose logins opencode renews by itself, this is the one that the model's server imitates."""
    cli.configure(model=f"openai/{MODELS['codex']}")
    models = {"openai": {"models": {MODELS["codex"]: {}}}}
    cli.write_opencode_settings(provider=models, agent={"title": {"disable": True}})
    tokens = {"access": server.tokens["access_token"], "refresh": server.tokens["refresh_token"]}
    cli.write_at_home(PLACES["opencode"], {"openai": {"type": "oauth", **tokens, "expires": server.expiry * 1000}})
    return Path.home() / PLACES["opencode"], server.as_a_proxy(cli.repo.outside)


@pytest.mark.agents
@pytest.mark.parametrize(
    ("name", "log_in", "sandbox", "seconds_left"),
    [
        ("codex", log_in_to_codex, "bwrap", -60),
        ("codex", log_in_to_codex, "none", -60),
        ("codex", log_in_to_codex, "bwrap", 900),
        ("claude", log_in_to_claude, "none", -60),
        ("claude", log_in_to_claude, "bwrap", 900),
        ("opencode", log_in_to_opencode, "bwrap", 900),
        ("opencode", log_in_to_opencode, "none", -60),
    ],
)
def test_three_jobs_of_a_real_cli_renew_its_login_once(repo, model, monkeypatch, name, log_in, sandbox, seconds_left):
    cli = RealCli(name, repo, model, monkeypatch)
    cli.configure(sandbox=sandbox)
    monkeypatch.delenv(cli.key_variable)
    repo.items(3)
    work = cli.shell("touch $RALPHKIT_ITEM.txt")
    work.after = Barrier(3, timeout=90).wait  # All three work at the same time.
    model.replies += [work] * 3 + [Reply("Done.")] * 3
    with TokenServer(model, seconds_left) as server:
        file, env = log_in(cli, server)
        repo.run("build", "-j", "3", env=env)
    assert server.statuses == [200]
    assert (sorted(repo.landed()), len(repo.events("session_started"))) == (["R1", "R2", "R3"], 3)
    assert all(server.tokens[token] in file.read_text() for token in ("access_token", "refresh_token"))


@pytest.mark.agents
def test_three_jobs_of_a_real_acp_agent_renew_its_login_once_and_then_work_at_once(repo, model, monkeypatch):
    cli = RealCli("opencode", repo, model, monkeypatch)
    (shared := repo.outside / "shared").mkdir()
    folders = ["~/.local/share/opencode", "~/.config/opencode", str(shared)]
    sandbox = {"kind": "bwrap", "login": folders, "agent_env": ["OPENCODE_*"]}
    cli.configure(agent="acp", command="opencode acp --pure", sandbox=sandbox)
    repo.items(3)
    together = f"touch $RALPHKIT_ITEM.txt '{shared}'/$RALPHKIT_ITEM; until ls '{shared}'/R{{1,2,3}}; do sleep 0.1; done"
    model.replies += [cli.shell(together)] * 3 + [Reply("Done.")] * 3
    with TokenServer(model, -60) as server:
        repo.run("build", "-j", "3", env=log_in_to_opencode(cli, server)[1])
    assert server.statuses == [200]
    assert (sorted(repo.landed()), len(repo.events("session_started"))) == (["R1", "R2", "R3"], 3)


@pytest.mark.slow
def test_an_expired_login_that_does_not_pay_holds_up_no_job_and_stays_as_it_is(repo, stand_in):
    together = """touch "$SHARED/$RALPHKIT_ITEM"; await '[ $(ls "$SHARED" | wc -l) = 3 ]'"""
    file = stand_in(-60, f"echo '{SAID}'; {together}")
    before = file.read_text()
    repo.items(3)
    repo.run("build", "-j", "3")
    assert (len(repo.events("session_started")), file.read_text()) == (3, before)


@pytest.mark.slow
def test_without_a_sandbox_a_login_that_expires_during_the_run_is_renewed_once(repo, stand_in):
    new, renewals = login("new", 30_000), repo.outside / "renewals"
    script = f"""
        is_expired() {{ (( $(grep -o '[0-9]\\+' $LOGIN) < $(date +%s%3N) )); }}
        if is_expired; then echo $RALPHKIT_ITEM >> '{renewals}'; sleep 1; echo '{new}' > $LOGIN; fi
        echo '{SAID}'
        await 'is_expired || grep -q new $LOGIN'
    """
    stand_in(6, script, kind="none")
    repo.commit({"fix_plan.md": "- [ ] R1: First\n" + "".join(f"- [ ] R{n}: Do {n}\n  - after: R1\n" for n in "234")})
    repo.run("build", "-j", "3")
    assert (len(repo.landed()), len(renewals.read_text().split())) == (4, 1)


@pytest.mark.slow
def test_a_session_that_loses_to_another_renewal_starts_again_with_the_new_login(repo, stand_in):
    new = login("new", 30_000)
    stand_in(
        30_000,
        f"""
        if grep -q old $LOGIN; then
            touch "$SHARED/$RALPHKIT_ITEM"; await '[ $(ls "$SHARED" | wc -l) = 2 ]'
            [ $RALPHKIT_ITEM = R1 ] || {{ echo '{REFUSED}'; exit 1; }}
            echo '{new}' > $LOGIN
        fi
        """,
    )
    repo.items(2)
    repo.run("build", "-j", "2")
    assert (sorted(repo.landed()), repo.events("attempt_failed")) == (["R1", "R2"], [])
    assert "was renewed during the session" in repo.events("waiting")[0]["reason"]


@pytest.mark.slow
def test_a_login_that_cannot_be_renewed_ends_the_run_with_its_remedy(repo, stand_in):
    stand_in(-60, f"echo '{REFUSED}'; exit 1")
    repo.items(2)
    assert "claude auth login" in repo.run("build", "-j", "2", code=1).err
    assert repo.events("attempt_failed") == []
