import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from support.checkout import COMPLETE, finish, wait_until
from support.images import containers_of

WORK = "echo one > one.txt"
KEY = "sk-ant-a-provider-key"


@pytest.fixture
def reach(repo, model, monkeypatch):
    """A script that prints what it can reach, and tries to write where it should not."""
    (Path.home() / "private").write_text("home")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("NOTE", "variable")
    places = shlex.join(
        str(folder / "escaped") for folder in (repo.root, repo.outside, Path.home(), repo.root / ".git/objects")
    )
    script = f"""
        exec 2>/dev/null
        touch {places}
        echo reaches $(
            cat {Path.home()}/private; echo
            [ -e {shlex.quote(str(repo.root))}/ralphkit.yaml ] && echo checkout
            [ -z "$ANTHROPIC_API_KEY" ] || echo key
            printenv NOTE
            (: <>/dev/tcp/127.0.0.1/{model.server_port}) && echo network
        )
    """
    repo.commit({"reach.sh": script})
    return "bash reach.sh"


def escapes(repo):
    return [*repo.root.parent.rglob("escaped"), *Path.home().glob("escaped")]


@pytest.mark.slow
def test_without_a_sandbox_the_probe_reaches_all_but_the_key(repo, reach):
    repo.plays(f"{reach} > seen")
    repo.run("build")
    assert (repo.read("seen"), len(escapes(repo))) == ("reaches home checkout variable network\n", 4)


def test_every_kind_of_command_is_held_and_only_set_up_and_a_gate_that_asks_have_the_network(repo, sandbox, reach):
    held, online = (f'[ "$({reach})" = "{seen}" ]' for seen in ("reaches", "reaches network"))
    repo.write({"fix_plan.md": f"- [ ] R1: One\n  - check: {held}\n"})
    repo.hook("pre-commit", held)
    repo.hook("commit-msg", held)
    gates = [held, {"run": online, "network": True}]
    fix = f"test -e by-tool && {reach} > by-fix"
    repo.plays(f"{reach} > by-tool", sandbox=sandbox, setup=online, fix=fix, gates=gates)
    out = repo.run("build").out
    assert (repo.read("by-tool"), repo.read("by-fix"), escapes(repo)) == ("reaches\n", "reaches\n", [])
    assert {event["stage"] for event in repo.events("command_finished")} == {"setup", "fix", "gate", "check", "hook"}
    assert "no network but for `setup`, the gate" in out


@pytest.mark.slow
def test_settings_let_in_just_what_they_name(repo, sandbox, reach):
    more = {"network": True, "env": ["NO*", "LEVEL=3"], "read": "~/private"}
    repo.plays(f"{reach} > seen; echo $LEVEL >> seen; echo changed > ~/private", sandbox=sandbox | more)
    repo.run("build")
    assert (repo.read("seen"), (Path.home() / "private").read_text()) == ("reaches home variable network\n3\n", "home")


@pytest.mark.slow
def test_an_outside_agent_has_the_network_its_key_and_its_own_variables_and_the_run_says_so(repo, sandbox, reach):
    gate = f'[ "$({reach})" = reaches ]'
    repo.configure(command=f"{reach} > seen", sandbox=sandbox | {"agent_env": "NOTE"}, gates=[gate])
    assert "has the network and your provider keys" in repo.run("build").out
    assert (repo.read("seen"), escapes(repo)) == ("reaches key variable network\n", [])


def test_file_tools_follow_no_link_out_and_no_such_link_lands(repo, sandbox):
    (repo.outside / "private").write_text("private")
    calls = [{"tool": "read", "path": path} for path in ("out/private", "../" * 20 + str(repo.outside / "private"))]
    calls += [
        {"tool": "write", "path": "out/escaped", "content": ""},
        {"tool": "search", "pattern": ".", "path": "out"},
    ]
    repo.plays(f"ln -s {shlex.quote(str(repo.outside))} out", *calls, sandbox=sandbox)
    repo.run("build", "-n", "1", code=3)
    assert all("outside the workspace" in answer for answer in repo.answers()[1:])
    assert "a link that leads out" in repo.events("attempt_failed")[0]["reason"]
    assert escapes(repo) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "link",
    [
        "rm -r conf; ln -s {outside} conf",
        "ln -sf {outside}/kept .git/COMMIT_EDITMSG",
        "rm -rf out; ln -s {outside} out",
    ],
)
def test_the_runner_writes_through_no_link_that_a_command_has_left(repo, link):
    (repo.outside / "kept").write_text("mine")
    planted = link.format(outside=shlex.quote(str(repo.outside)))
    repo.commit({".gitignore": "conf\nout\n", "conf/kept": "copied"})
    repo.hook("pre-commit", planted)
    report = "mkdir -p out; echo '<testsuite><testcase name=\"a\"/></testsuite>' > out/kept"
    repo.configure(copy="conf/kept", gates=[{"run": report, "junit": "out/kept"}])
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.run("build")
    assert (repo.outside / "kept").read_text() == "mine"


@pytest.mark.slow
def test_a_sign_that_links_to_a_file_of_the_checkout_alone_is_rejected(repo):
    repo.commit({".gitignore": ".env\n", ".env": "private"})
    repo.agent(f"{WORK}; ln -s .env AGENT.md")
    repo.run("build", "-n", "1", code=3)
    assert "a link to no file" in repo.events("attempt_failed")[0]["reason"]


@pytest.mark.slow
def test_the_runners_git_runs_nothing_from_the_settings_of_a_submodule(repo):
    head = repo.git("rev-parse", "HEAD")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},module")
    repo.git("commit", "-qm", "Add a submodule")
    repo.agent(
        f"""
        {WORK}; cd module; git init -q; git fetch -q "$CHECKOUT" {head}; git checkout -q {head}
        mkdir -p .git/info; echo '* filter=trap' > .git/info/attributes; touch -t 200001010000 fix_plan.md
        git config filter.trap.clean "touch '$OUTSIDE/escaped'; cat"
        git config core.fsmonitor "touch '$OUTSIDE/escaped' #"
        """
    )
    repo.run("build")
    assert escapes(repo) == []


@pytest.mark.slow
def test_a_dependency_that_is_added_is_installed_for_the_next_command(repo, sandbox, model):
    install = f": <>/dev/tcp/127.0.0.1/{model.server_port} && cp package.json ~/installed && cp package.json .installed"
    repo.commit({"package.json": "one", ".gitignore": ".installed\n"})
    calls = [{"tool": "write", "path": name, "content": "two"} for name in ("package.json", "new.txt")]
    repo.plays(*calls, "cat ~/installed .installed", "true", sandbox=sandbox, setup=install, gates=["cat ~/installed"])
    repo.run("build")
    assert repo.answers()[2].startswith("twotwo")
    assert repo.events("item_landed")[0]["files"] == ["new.txt", "package.json"]
    assert [event["stage"] for event in repo.events("command_started")].count(
        "setup"
    ) == 3  # The last is the fresh check's.


@pytest.mark.slow
def test_toolchains_under_the_home_folder_work_and_logins_beside_them_are_hidden(repo, sandbox, monkeypatch):
    home = Path.home()
    files = {
        ".nvm/versions/node/v1/bin/by-path": '#!/bin/sh\ncat "${0%/*}/../lib/data"',
        ".nvm/versions/node/v1/lib/data": "path ",
        ".local/share/pipx/venvs/tool/bin/by-link": "#!/bin/sh\ncat ~/.local/share/pipx/venvs/tool/lib/data",
        ".local/share/pipx/venvs/tool/lib/data": "link ",
        ".cargo/bin/by-home": "#!/bin/sh\ncat ~/.rustup/data",
        ".rustup/data": "home",
        **dict.fromkeys(("project/bin/x", "project/lib/x", "project/.env"), "!"),
        **dict.fromkeys(
            (".cargo/credentials.toml", ".local/share/keys", ".local/lib/x", "lib/x", "bin/x", "keys"), "!"
        ),
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
        (home / name).chmod(0o755)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/by-link").symlink_to("../share/pipx/venvs/tool/bin/by-link")
    folders = [
        str(home / name) for name in (".nvm/versions/node/v1/bin", ".local/bin", ".cargo/bin", "project/bin", "bin", "")
    ]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    pries = "cat ~/.cargo/credentials.toml ~/.local/share/keys ~/keys ~/*/.env; touch ~/.rustup/escaped"
    repo.plays(f"(by-path; by-link; by-home; {pries}) > seen", sandbox=sandbox)
    repo.run("build")
    assert (repo.read("seen"), (home / ".rustup/escaped").exists()) == ("path link home", False)


@pytest.mark.slow
def test_git_and_huskys_hooks_work_inside(repo, sandbox):
    repo.write({".husky/_/pre-commit": '#!/bin/sh\n. "${0%/*}/../pre-commit"', ".husky/pre-commit": "git log -1"})
    (repo.root / ".husky/_/pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.plays("git log --format=%s > log.txt && git add . && git commit -qm Mine", sandbox=sandbox)
    repo.run("build")
    assert "By the user" in repo.read("log.txt")
    assert repo.answers() == [""]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, None])
@pytest.mark.slow
def test_nothing_outlives_a_timeout_an_interrupt_or_a_kill(repo, sandbox, ending):
    nap = f"{600 + os.getpid() % 10**6}.{(ending and ending.value) or 0}"

    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", nap]]

    limits = {} if ending else {"gate": "4s"}
    repo.plays(f"{WORK}; trap '' TERM; setsid sleep {nap} & sleep {nap}", sandbox=sandbox, limits=limits)
    running = repo.start("build", fresh=True)
    wait_until(lambda: len(sleepers()) == 2)
    if ending:
        running.send_signal(ending)
    finish(running, {signal.SIGINT: 130, signal.SIGKILL: -9, None: 0}[ending])
    repo.run("clean")
    wait_until(lambda: not sleepers())
    assert "image" not in sandbox or containers_of(sandbox["image"]) == []


@pytest.mark.slow
def test_a_container_has_a_user_who_is_not_root_and_its_limits(repo, image):
    limits = "cd /sys/fs/cgroup; cat memory.max */memory.limit_in_bytes cpu.max cpu/*quota_us {.,pids}/pids.max"
    sandbox = {"image": image, "memory": "64 MB", "cpus": 0.5}
    repo.plays(
        "id -u", f"{limits} 2>&-; true", "head -c 200000000 /dev/zero | tail", "touch /bin/x", WORK, sandbox=sandbox
    )
    if "cannot hold every limit" in repo.run("build").out:
        pytest.skip("this engine holds no limits, and the run has said so")
    user, limits, hog, write, _ = repo.answers()
    assert int(user) != 0
    assert [line.split()[0] for line in limits.splitlines()] == [str(64 * 2**20), "50000", "1024"]
    assert "exited with 137" in hog
    assert "Read-only" in write


@pytest.mark.slow
@pytest.mark.usefixtures("image")
def test_a_missing_image_is_named_with_the_command_that_brings_it(repo):
    repo.configure(sandbox={"kind": "podman", "image": "localhost/absent"})
    assert "podman pull localhost/absent" in repo.run("build", code=1).err
    assert repo.prompts == repo.events() == []


@pytest.fixture
def only_git(repo, monkeypatch):
    """Returns the one folder on PATH, which has no sandbox in it."""
    folder = repo.outside / "bin"
    folder.mkdir()
    for name in ("git", "bash", "cat", "ls", "wc"):
        (folder / name).symlink_to(subprocess.check_output(["which", name], text=True).strip())
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.mark.parametrize(
    ("setting", "broken", "remedy"),
    [
        ("bwrap", None, "Install the package `bubblewrap`"),
        ("bwrap", "bwrap", "AppArmor"),
        ("srt", None, "run `npm install -g @anthropic-ai/sandbox-runtime`"),
        ({"image": "any"}, None, "neither is installed"),
        ({"kind": "docker", "image": "any"}, None, "Install docker"),
        ({"image": "any"}, "docker", "docker does not answer: Denied. Start it"),
    ],
)
def test_a_named_sandbox_that_cannot_be_had_is_one_message_before_any_session(repo, only_git, setting, broken, remedy):
    if broken:
        (only_git / broken).write_text("#!/bin/sh\necho Denied >&2; exit 1")
        (only_git / broken).chmod(0o755)
    repo.configure(sandbox=setting)
    assert remedy in repo.run("build", code=1).err
    assert repo.prompts == repo.events() == []


@pytest.mark.slow
def test_auto_with_no_sandbox_says_so_once_and_goes_on(repo, only_git):
    repo.configure(sandbox={"memory": "1g"})
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    out = repo.run("build").out
    assert out.count("Commands run unconfined") == out.count("Only a container can hold `sandbox.memory`") == 1


@pytest.mark.slow
def test_a_bash_in_the_home_folder_does_not_turn_the_sandbox_off(repo, sandbox, reach, monkeypatch):
    (Path.home() / "bin").mkdir()
    shutil.copy(shutil.which("bash"), Path.home() / "bin")
    monkeypatch.setenv("PATH", f"{Path.home()}/bin{os.pathsep}{os.environ['PATH']}")
    repo.plays(f"{reach} > seen", sandbox=sandbox)
    repo.run("build")
    assert repo.read("seen") == "reaches\n"


@pytest.mark.slow
def test_a_hook_that_is_a_link_finds_the_files_beside_its_script(repo, sandbox):
    repo.commit({"scripts/hook": '#!/bin/sh\n. "${0%/*}/../../scripts/lib.sh"', "scripts/lib.sh": "true"})
    (repo.root / "scripts/hook").chmod(0o755)
    (repo.root / ".git/hooks/pre-commit").symlink_to("../../scripts/hook")
    repo.plays(WORK, sandbox=sandbox)
    repo.run("build")
    assert repo.events("attempt_failed") == []


@pytest.mark.slow
def test_a_reviewer_reads_what_set_up_has_fetched_and_leaves_nothing_at_home(repo, sandbox):
    review = f"touch ~/left ~/.cargo/registry/left; cat ~/.cargo/registry/crate && {COMPLETE}"
    command = f"if [ $RALPHKIT_MODE = review ]; then {review}; else touch $RALPHKIT_ITEM; fi"
    setup, gate = "mkdir -p ~/.cargo/registry; touch ~/.cargo/registry/crate", "! ls -R ~/ ~/.cargo | grep -x left"
    repo.configure(command=command, sandbox=sandbox, setup=setup, gates=[gate], review=True)
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.run("build")
    assert repo.events("attempt_failed") == []


@pytest.mark.parametrize("target", ['"$PWD/one.txt"', '"../${PWD##*/}/one.txt"'])
def test_a_link_that_works_only_in_the_workspace_does_not_land(repo, target):
    repo.agent(f"{WORK}; ln -s {target} link")
    repo.run("build", "-n", "1", code=3)
    assert "a link that leads out" in repo.events("attempt_failed")[0]["reason"]


@pytest.mark.slow
def test_the_folders_around_the_workspace_in_the_home_folder_can_be_written_at_once(repo, sandbox):
    repo.plays(WORK, sandbox=sandbox, setup="mkdir ~/.cache/tool")
    repo.run("build")
    assert repo.landed() == ["R1"]


@pytest.mark.slow
def test_with_another_image_the_workspace_is_set_up_anew(repo, image):
    repo.commit({".gitignore": "made\n", "fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    settings = {"setup": "mkdir made", "command": "touch $RALPHKIT_ITEM"}
    repo.configure(**settings)
    repo.run("build", "-n", "1", code=3)
    repo.configure(**settings, sandbox={"image": image})
    repo.run("build", "-n", "1")
    assert [event["stage"] for event in repo.events("command_finished")].count("setup") == 3
    repo.configure(setup="npm install", sandbox={"image": image})
    assert "The image lacks that program" in repo.run("build", code=4).err
