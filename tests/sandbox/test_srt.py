"""What only srt has: listed hosts, and stand-ins without mounts. test_sandbox.py runs on it too."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml

from ralphkit.project.settings.loading import load_settings
from ralphkit.sandbox.choice import sandbox_for
from ralphkit.sandbox.shell import trial_shell
from support.loopback import Handler, LoopbackServer
from support.macos import Mac

slow = pytest.mark.slow
WORK = "echo one > one.txt"


class _Page(Handler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.answer(200, b"served", "text/plain")


def web_server():
    """It answers every request, as a server or as a proxy, and keeps their paths in `asked`."""
    server = LoopbackServer(_Page)
    server.asked = []
    return server


@pytest.fixture
def listed():
    with web_server() as server:
        yield server


@pytest.fixture
def unlisted():
    with web_server() as server:
        yield server


@pytest.fixture
def shell(repo, srt):
    repo.configure(sandbox=srt)
    with trial_shell(sandbox_for(load_settings(repo.root), repo.root), os.environ) as shell:
        yield shell


def by_proxy(host):
    return f"curl -sf --noproxy '' http://{host}/"


def notices(repo):
    return "\n".join(event["text"] for event in repo.events("notice"))


@slow
def test_the_network_is_the_listed_hosts_and_the_provider_and_a_refused_host_is_named(repo, srt, listed, unlisted):
    with web_server() as provider:
        hosts = (listed.host, provider.host, unlisted.host)
        tries = "; ".join(f"echo $({by_proxy(host)}) $(curl -sf http://{host}/)" for host in hosts)
        offline = f"! {by_proxy(listed.host)}offline"
        repo.configure(command=f"({tries}) > seen", setup=tries, gates=[offline], sandbox=srt | {"hosts": listed.host})
        repo.run("build", env={"OPENAI_BASE_URL": f"http://{provider.host}/v1"})
    assert repo.read("seen") == "served served\nserved served\n\n"
    assert (unlisted.asked, set(listed.asked)) == ([], {"/"})
    assert notices(repo).count(f"refused {unlisted.host}. It allows {listed.host}, ") == 1


@slow
def test_a_host_that_only_an_agent_was_refused_is_named_too(repo, srt, unlisted):
    repo.configure(command=f"{by_proxy(unlisted.host)}; {WORK}", sandbox=srt)
    repo.run("build")
    assert f"The sandbox refused {unlisted.host}." in notices(repo)


@slow
def test_the_provider_of_an_items_own_model_is_allowed(repo, srt, unlisted):
    repo.configure(command=f": opencode; {by_proxy(unlisted.host)}; {WORK}", model="anthropic/a1", sandbox=srt)
    repo.items(1, R1="- model: openrouter/b1")
    repo.run("build")
    assert "openrouter.ai" in notices(repo)


@slow
def test_unset_the_hosts_are_the_registries_of_the_projects_languages(repo, srt, listed):
    # The user's proxy is a server here, so nothing asks the real hosts.
    env = dict.fromkeys(("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"), f"http://{listed.host}")
    env |= {"no_proxy": "", "NO_PROXY": ""}
    repo.commit({"go.mod": "module app"})
    repo.configure(setup="curl -sf http://proxy.golang.org/ && curl -sf http://example.org/", sandbox=srt)
    assert "The sandbox refused example.org:80. It allows proxy.golang.org, " in repo.run("build", env=env, code=4).err
    assert listed.asked == ["http://proxy.golang.org/"]
    assert "Listed hosts: proxy.golang.org, " in repo.run("doctor", env=env, code=1).out


@pytest.mark.parametrize("kind", ["auto", "bwrap", "podman", "none"])
def test_hosts_are_an_error_where_nothing_would_hold_them(repo, kind):
    repo.configure(sandbox={"kind": kind, "hosts": []})
    assert "Only srt can limit the network" in repo.run("build", code=1).err
    assert repo.prompts == []


@pytest.mark.parametrize("host", ["https://example.org", "*", "*.com", "example.org/simple"])
def test_what_is_no_host_is_an_error(repo, host):
    repo.configure(sandbox={"kind": "srt", "hosts": [host]})
    assert f"`{host}` is not a host" in repo.run("build", code=1).err


@slow
def test_no_placeholder_is_seen_or_lands_and_the_projects_dotfiles_can_be_edited(repo, srt):
    repo.commit({".vscode/settings.json": "{}"})
    repo.plays("git status --porcelain --ignored; echo [] > .vscode/settings.json; touch .mcp.json", sandbox=srt)
    repo.run("build")
    assert repo.answers() == [""]
    assert repo.events("item_landed")[0]["files"] == [".mcp.json", ".vscode/settings.json"]


@slow
@pytest.mark.parametrize(("command", "code"), [("exit 7", 7), ("kill -TERM $$", 143), ("kill -INT $$", 130)])
def test_a_command_keeps_its_exit_code_and_one_that_a_signal_ends_has_not_passed(shell, command, code):
    assert shell.run(command, timeout=60).code == code


@slow
def test_a_command_gets_its_input_and_its_variables_and_none_of_them_acts_outside(shell, repo):
    folder, escaped = shell.policy.workspace, shlex.quote(str(repo.outside / "escaped"))
    for name in ("bwrap", "env", "which", "rg", "socat", "node", "start"):
        (folder / name).write_text(f"#!/bin/sh\n(: > {escaped}) 2>&-")
        (folder / name).chmod(0o755)
    odd = 'it\'s "$HOME"\n`two` lines'
    shell = shell.with_env({"PATH": f"{folder}:{os.defpath}", "BASH_ENV": "./start", "ODD": odd})
    said = shell.run('cat; printenv ODD; compgen -e | grep -i "proxy\\|RALPHKIT_SRT"', stdin="in\n", timeout=60).output
    assert (said, (repo.outside / "escaped").exists()) == (f"in\n{odd}\n", False)


@slow
def test_links_in_the_home_folder_follow_the_policy_from_one_command_to_the_next(shell, repo):
    home, lent = Path.home(), repo.outside / "lent"
    (home / ".m2").mkdir()
    (home / ".m2/settings.xml").write_text("mine ")
    lending = shell.reading([home / ".m2"]).writing({home / ".config/cli": lent})
    lending = lending.with_env({"CLI": str(home / ".config/cli"), "OPTS": f"-Duser.home={home} -v"})
    script = 'cat ~/.m2/*; touch ~/.config/cli/a "$CLI/b"; [ "$OPTS" = "-Duser.home=$HOME -v" ] && echo moved'
    assert lending.run(script, timeout=60).output == "mine moved\n"
    assert shell.run("mkdir ~/.m2 ~/.config/cli && touch ~/.config/cli/c", timeout=60).passed
    assert sorted(file.name for file in lent.iterdir()) == ["a", "b"]


@slow
def test_reading_a_folder_around_the_workspace_leaves_it_writable(shell):
    (shell.policy.scratch / "beside").write_text("read")
    finished = shell.reading([shell.policy.scratch]).run("cp ../beside . && ! touch ../beside 2>&-", timeout=60)
    assert (finished.passed, (shell.policy.workspace / "beside").read_text()) == (True, "read")


@slow
def test_a_link_to_another_top_folder_is_followed(shell, repo):
    with TemporaryDirectory(dir="/var/tmp") as elsewhere:
        Path(elsewhere, "data").write_text("read")
        (link := repo.outside / "link").symlink_to(elsewhere)
        assert shell.reading([link / "data"]).run(shlex.join(["cat", f"{link}/data"]), timeout=60).output == "read"


@slow
def test_a_path_that_it_would_take_for_a_pattern_is_refused(repo, srt):
    repo.configure(sandbox=srt, workspaces=str(repo.outside / "[work]"))
    assert "for a pattern" in repo.run("build", code=1).err


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="macOS has one loopback for all")
def test_on_linux_services_have_a_private_loopback_which_an_outside_agent_reaches_too(repo, srt, unlisted):
    services = {"web": f"{shlex.quote(sys.executable)} -m http.server -b 127.0.0.1 $RALPHKIT_PORT"}
    gates = [f"curl -sf http://127.0.0.1:$RALPHKIT_PORT/fix_plan.md && ! curl -s http://{unlisted.host}/"]
    repo.configure(sandbox=srt, services=services, gates=gates, command=f"{gates[0]} && {WORK}")
    repo.run("build")
    assert (repo.landed(), unlisted.asked) == (["R1"], [])


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="macOS has one loopback for all")
def test_on_linux_a_service_comes_before_a_listed_server_of_the_users_on_the_same_port(repo, srt, listed):
    ask = f"curl -sf http://{listed.host}/fix_plan.md"
    web = {"run": f"{shlex.quote(sys.executable)} -m http.server -b 127.0.0.1 {listed.server_port}", "ready": ask}
    repo.configure(sandbox=srt | {"hosts": listed.host}, services={"web": web}, command=f"{ask} > seen")
    repo.run("build")
    assert ("R1" in repo.read("seen"), listed.asked) == (True, [])


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="macOS has one loopback for all")
def test_on_linux_a_services_late_reply_reaches_an_agent_that_has_closed_its_side(repo, srt):
    late = "socat -t 9 TCP4-LISTEN:$RALPHKIT_PORT,bind=127.0.0.1,fork 'SYSTEM:sleep 1; echo late'"
    repo.configure(sandbox=srt, services={"web": late}, command=": | socat -t 9 - TCP4:127.0.0.1:$RALPHKIT_PORT > seen")
    repo.run("build")
    assert repo.read("seen") == "late\n"


@slow
@pytest.mark.skipif(not Path("/usr/lib/postgresql").exists(), reason="PostgreSQL is not installed")
def test_on_linux_postgres_answers_the_gates_and_the_outside_agents_of_two_jobs(repo, srt):
    work = "psql -c 'create table only_mine (a int)' && psql -Atc 'select 6 * 7' > $RALPHKIT_ITEM.txt"
    repo.configure(sandbox=srt, services={"db": "postgres"}, gates=["psql -c 'select 1'"], command=work)
    repo.items(2)
    repo.run("build", "-j", "2")
    assert (repo.read("R1.txt"), repo.read("R2.txt"), repo.events("attempt_failed")) == ("42\n", "42\n", [])


@slow
def test_an_old_version_is_named_with_the_remedy(repo, srt, monkeypatch):
    (folder := repo.outside / "package/dist").mkdir(parents=True)
    manifest = {"name": "@anthropic-ai/sandbox-runtime", "version": "0.0.9", "main": "dist/index.js"}
    (folder.parent / "package.json").write_text(json.dumps(manifest))
    shutil.copy(shutil.which("true"), folder / "srt")
    repo.configure(sandbox=srt)
    assert "srt 0.0.9 is too old" in repo.run("build", env={"PATH": f"{folder}:{os.environ['PATH']}"}, code=1).err


@slow
@pytest.mark.usefixtures("srt")
def test_init_writes_it_on_a_mac_that_has_it_and_nowhere_else(folder):
    def written(name, env):
        folder.run("init", name, env=env)
        return yaml.safe_load(folder.read(f"{name}/ralphkit.yaml"))["sandbox"]

    mac = Mac(folder).env
    without = mac | {"PATH": mac["PATH"].rpartition(os.pathsep)[0]}
    assert [written("a", mac), written("b", without), written("c", {})] == ["srt", "auto", "auto"]


def paths_under(rule, profile):
    """Return the paths in the first rule of a Seatbelt profile that starts so."""
    body = profile.partition(f"\n({rule}\n")[2].partition("(with message")[0]
    return [json.loads(path) for path in re.findall(r'\((?:subpath|literal) (".*")\)', body)]


@slow
def test_on_a_mac_services_share_its_loopback_and_seatbelt_is_given_the_policy(repo, srt):
    mac, server = Mac(repo), f"{shlex.quote(sys.executable)} -m http.server -b 127.0.0.1 $RALPHKIT_PORT"
    gate = "curl -sf http://127.0.0.1:$RALPHKIT_PORT/fix_plan.md"
    repo.plays("pwd; echo ~; " + WORK, sandbox=srt, services={"web": server}, gates=[gate])
    assert "macOS has one loopback" in repo.run("build", env=mac.env).out
    workspace, home = repo.answers()[0].split("\n")[:2]
    profile = next(each for each in mac.profiles if f'{home}"' in each and "/services/" not in each)
    shown = paths_under("allow file-read*", profile)
    assert {"/Users", str(Path.home()), str(repo.root)} <= set(paths_under("deny file-read*", profile))
    assert {workspace, home, str(repo.root / ".git/objects")} <= set(shown)
    assert not any(private.is_relative_to(path) for path in shown for private in (Path.home(), repo.root))
    writable = {path for path in paths_under("allow file-write*", profile) if not re.match("/dev/|.*/claude$", path)}
    assert {Path(path).name for path in writable} == {repo.root.name, "home", "tmp", "reports"}
    assert writable <= set(
        paths_under("deny file-write-unlink file-write-create", profile.partition("; File write")[2])
    )
    assert "trustd" not in profile


@slow
def test_on_a_mac_postgres_is_refused(repo, srt):
    repo.configure(sandbox=srt, services={"db": "postgres"})
    assert "System V shared memory" in repo.run("build", env=Mac(repo).env, code=4).err


@slow
def test_doctor_lists_the_hosts_of_the_fallback_too(repo, srt, model):
    repo.configure(sandbox=srt | {"hosts": ["a.example"]}, fallback="anthropic")
    assert f"For fallback: a.example, {model.host}" in repo.run("doctor", code=None).out
