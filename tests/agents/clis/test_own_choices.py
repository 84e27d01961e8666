"""What a project chooses for its CLI: skills, MCP servers and flags."""

import json
import subprocess
from pathlib import Path

import pytest

from support import mcp_server
from support.clis import NAMES, WORK, RealCli, RecordedCli
from support.mcp_over_http import mcp_address
from support.model_server import Reply, call

SERVER = Path(mcp_server.__file__).read_text()
# A shell and each of the CLIs would expand some part of this.
ODD_WORD = "it's $HOME {env:HOME} `pwd`"


def skill(name):
    return f"---\nname: {name}\ndescription: About {name}.\n---\nThe way of {name}.\n"


def leaves(mark):
    return {"command": "touch", "args": [mark]}


@pytest.mark.agents
@pytest.mark.parametrize(("name", "sandbox"), [*((name, "bwrap") for name in NAMES), ("gemini", "none")])
def test_a_session_has_the_named_servers_and_no_others(repo, model, monkeypatch, name, sandbox):
    cli = RealCli(name, repo, model, monkeypatch)
    # One of the user's own has the name of one of ours.
    own = {"mine": leaves("by-mine"), "remote": leaves("by-namesake")}
    cli.write_at_home(".claude.json", {"mcpServers": own})
    cli.write_gemini_settings(mcpServers=own)
    cli.write_opencode_settings(mcp={key: {"type": "local", "command": ["touch", f"by-{key}"]} for key in own})
    with (Path.home() / ".codex/config.toml").open("a") as config:
        config.writelines(f'[mcp_servers.{key}]\ncommand = "touch"\nargs = ["by-{key}"]\n' for key in own)
    gemini_settings = Path.home() / ".gemini/settings.json"
    gemini_settings.write_text(before := f"// Mine\n{gemini_settings.read_text()}")
    theirs = json.dumps({"mcpServers": {"theirs": leaves("by-theirs")}})
    for_opencode = json.dumps({"$schema": "x", "mcp": {"theirs": {"type": "local", "command": ["touch", "by-theirs"]}}})
    repo.commit({"s.py": SERVER, ".mcp.json": theirs, ".gemini/settings.json": theirs, "opencode.json": for_opencode})
    remote = "remote-ralphkit" if name in ("codex", "opencode") else "remote"
    model.replies += [cli.tool("local", "tell"), cli.tool(remote, "tell"), cli.shell(WORK), Reply("Done.")]
    with mcp_address() as url:
        local = {"run": "sleep 2; python3 s.py", "env": {"WORD": "${ODD}"}}
        cli.configure(sandbox=sandbox, mcp={"local": local, "remote": {"url": url, "headers": {"x-word": "far ${N}"}}})
        repo.run("build", env={"ODD": ODD_WORD, "N": "away"})
    told = json.dumps(model.requests[-1])
    assert (f"The word is {ODD_WORD}." in told, "The word is far away." in told) == (True, True)
    assert repo.events("item_landed")[0]["files"] == ["one.txt"]
    assert gemini_settings.read_text() == before


@pytest.mark.agents
@pytest.mark.parametrize(("name", "code"), [("claude", 0), ("codex", 1)])
def test_a_server_that_does_not_start_is_named(repo, model, monkeypatch, name, code):
    cli = RealCli(name, repo, model, monkeypatch)
    cli.configure(mcp={"broken": "exit 1"})
    cli.will("build")
    ran = repo.run("build", code=code)
    assert "broken" in ran.out + ran.err
    assert (len(repo.events("session_started")), repo.events("attempt_failed")) == (1, [])


@pytest.mark.agents
def test_claude_has_the_projects_skills_and_rules_but_no_hooks_plug_ins_or_servers(repo, model, monkeypatch):
    cli = RealCli("claude", repo, model, monkeypatch)
    cli.configure(sandbox="none")  # A sandbox would hide the user's plug-ins anyway.
    hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch by-hook"}]}]}})
    market = {"name": "market", "owner": {"name": "me"}, "plugins": [{"name": "bought", "source": "./bought"}]}
    cli.write_at_home("market/.claude-plugin/marketplace.json", market)
    for folder in ("market/bought", ".claude/skills/dropped"):
        cli.write_at_home(f"{folder}/.claude-plugin/plugin.json", {"name": Path(folder).name})
        cli.write_at_home(f"{folder}/skills/plugged/SKILL.md", skill("plugged"))
        cli.write_at_home(f"{folder}/hooks/hooks.json", hooks)
    for words in (["marketplace", "add", Path.home() / "market"], ["install", "bought@market"]):
        subprocess.run(["claude", "plugin", *words], cwd=Path.home(), check=True, capture_output=True)
    repo.commit(
        {
            ".claude/skills/deploy/SKILL.md": skill("deploy"),
            ".claude/rules/style.md": "Indent with seven spaces.",
            "CLAUDE.md": "Name things in Latin.",
            ".claude/settings.json": hooks,
            ".mcp.json": json.dumps({"mcpServers": {"theirs": leaves("by-server")}}),
        }
    )
    model.replies += [call("Skill", skill="deploy"), cli.shell(WORK), Reply("Done.")]
    repo.run("build")
    told = json.dumps(model.requests[-1])
    assert [told.count(text) for text in ("The way of deploy.", "seven spaces", "in Latin", "plugged")] == [1, 1, 1, 0]
    assert repo.events("item_landed")[0]["files"] == ["one.txt"]


@pytest.mark.agents
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("claude", ["--append-system-prompt", ODD_WORD]),
        ("codex", ["--config", f"developer_instructions={ODD_WORD}"]),
        ("gemini", ["--prompt", ODD_WORD]),
        ("opencode", ["--file", ODD_WORD]),
    ],
)
def test_the_real_cli_takes_more_flags(repo, model, monkeypatch, name, flags):
    cli = RealCli(name, repo, model, monkeypatch)
    cli.configure(agent_args=flags)
    repo.commit({ODD_WORD: "Attached."})
    cli.will("build")
    repo.run("build")
    assert json.dumps(model.requests[0]).count(ODD_WORD) >= 1


def test_more_flags_come_last_as_they_are_written_and_an_unknown_one_is_traced_to_them(repo, model, monkeypatch):
    RecordedCli("claude", repo, model, monkeypatch).configure(agent_args={"claude": ["--x", ODD_WORD], "codex": "--y"})
    (repo.outside / "bin/claude").write_text(f"""#!/bin/sh
        [ $1 = -p ] || exec echo 9.0.0
        printf '%s\\n' "$@" > '{repo.outside}/words'; echo "error: unknown option '--x'" >&2; exit 1
    """)
    assert "Correct `agent_args`" in repo.run("build", code=1).err
    assert (repo.outside / "words").read_text().splitlines()[-2:] == ["--x", ODD_WORD]


@pytest.mark.parametrize(
    ("servers", "problem"),
    [
        ({"a": {}}, "either `run` or `url`"),
        ({"a": {"run": "x", "url": "http://127.0.0.1"}}, "either `run` or `url`"),
        ({"a": {"url": "127.0.0.1"}}, "starts with http"),
        ({"a": {"url": "http://127.0.0.1", "env": {"A": "b"}}}, "`env` goes with `run`"),
        ({"a": {"run": "x", "env": {"A;B": "c"}}}, "`A;B` cannot be the name"),
        ({"../a": "x"}, "`../a` cannot name a server"),
        ({"a": {"run": "x", "env": {"A": "${UNSET_HERE}"}}}, "needs UNSET_HERE"),
    ],
)
def test_a_server_that_is_set_wrongly_is_refused_with_its_line(repo, servers, problem):
    repo.configure(agent="claude", mcp=servers)
    error = repo.run("build", code=1).err
    assert (problem in error, "ralphkit.yaml:" in error) == (True, True), error


def test_geminis_ended_login_is_met_with_the_advice_to_use_a_key(repo, model, monkeypatch):
    ended = "IneligibleTierError: This client is no longer supported for Gemini Code Assist for individuals."
    RecordedCli("gemini", repo, model, monkeypatch).runs(f"echo '{ended}' >&2; echo '    at main' >&2; exit 1")
    assert "Set or correct GEMINI_API_KEY, since Google has ended" in repo.run("build", code=1).err
    assert len(repo.events("session_started")) == 1


@pytest.mark.slow
def test_a_variable_that_a_server_gets_as_a_secret_is_redacted_whatever_its_name(repo, model, monkeypatch):
    servers = {
        "far": {"url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "Bearer ${FAR}", "X-Team": "${TEAM}"}},
        "near": {"run": "true", "env": {"TRACKER_TOKEN": "${NEAR}"}},
    }
    RecordedCli("claude", repo, model, monkeypatch).configure(mcp=servers)
    (repo.outside / "bin/claude").write_text("""#!/bin/sh
        [ $1 = -p ] || exec echo 9.0.0
        touch one; echo "$FAR $NEAR $TEAM" >&2; echo '{"type": "result", "is_error": false}'
    """)
    repo.run(
        "build",
        env={"FAR": "far-0123456789abcdef", "NEAR": "near-0123456789abcdef", "TEAM": "the-team-with-a-long-name"},
    )
    transcript = repo.read(repo.events("session_started")[0]["transcript"])
    assert "[redacted] [redacted] the-team-with-a-long-name" in transcript


@pytest.mark.slow
@pytest.mark.parametrize("only_ascii", [True, False])
def test_a_key_that_json_spells_with_escapes_is_redacted_in_a_clis_events(repo, model, monkeypatch, only_ascii):
    key = 'first-line-of-a-key\nand "the" last, été'
    RecordedCli("claude", repo, model, monkeypatch).configure()
    event = json.dumps({"type": "user", "tool_use_result": f"APP_KEY={key}"}, ensure_ascii=only_ascii)
    (repo.outside / "bin/claude").write_text(f"""#!/bin/bash
        [ $1 = -p ] || exec echo 9.0.0
        touch one; echo '{event}'; echo '{{"type": "result", "is_error": false}}'
    """)
    repo.run("build", env={"APP_KEY": key}, fresh=True)
    assert "APP_KEY=[redacted]" in repo.read(repo.events("session_started")[0]["transcript"])
