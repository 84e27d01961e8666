import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.checkout import DETACHES, RALPHKIT, finish, is_running, wait_until

SOAK = Path(__file__).parents[2] / "benchmarks/soak"


@pytest.mark.slow
@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_no_process_of_a_run_outlives_ctrl_c_or_the_start_of_the_next_run(repo, how, code):
    repo.agent(f"""
        touch half; trap '' TERM
        {{ {DETACHES}; echo $$; }} > "$OUTSIDE/new"; mv "$OUTSIDE/new" "$OUTSIDE/pids"; exec env -i sleep 600
    """)
    running = repo.start("build", fresh=True)
    wait_until((repo.outside / "pids").exists)
    running.send_signal(how)
    time.sleep(0.3)
    running.send_signal(how)
    finish(running, code)
    if how == signal.SIGKILL:
        assert "was killed" in repo.run("status").out
        repo.roles()
        assert "ended 2 processes" in repo.run("build").out
    assert repo.git("show", "--name-only", "--format=", repo.git("rev-parse", "--glob=refs/ralphkit")) == "half"
    assert not any(map(is_running, (repo.outside / "pids").read_text().split()))


def with_git_that_fails_in_a_landing(repo, script):
    """`script` runs in place of the merge that would land R1. `$GIT` is the real one, and `$new` the commit."""
    shim = repo.outside / "bin/git"
    shim.parent.mkdir()
    shim.write_text(f"""#!/bin/bash
        GIT={shutil.which("git")} new=${{@: -1}}
        if [[ " $* " = *" merge "* ]] && $GIT cat-file -e $new:R1.txt; then {script}; fi
        exec $GIT "$@"
    """)
    shim.chmod(0o755)
    return {"PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}"}


HALFWAY = "$GIT show $new:fix_plan.md > fix_plan.md; printf R > R1.txt"


@pytest.mark.parametrize("done", [f"{HALFWAY}; touch .git/index.lock", "$GIT read-tree -mu $new", '$GIT "$@"'])
@pytest.mark.slow
def test_a_kill_inside_a_landing_leaves_no_tick_without_its_code(repo, done):
    repo.write({"mine.txt": "mine"})
    repo.run("build", code=-9, fresh=True, env=with_git_that_fails_in_a_landing(repo, f"{done}; kill -9 $PPID; exit"))
    repo.run("build")
    assert (repo.landed(), repo.read("R1.txt"), repo.git("status", "--porcelain")) == (["R1"], "R1\n", "?? mine.txt")


@pytest.mark.slow
def test_a_kill_before_an_ignored_plan_gets_its_tick_lands_nothing_twice(repo):
    repo.git("rm", "-q", "--cached", "fix_plan.md")
    repo.commit({".gitignore": "fix_plan.md"})
    repo.run("build", code=-9, fresh=True, env=with_git_that_fails_in_a_landing(repo, '$GIT "$@"; kill -9 $PPID; exit'))
    repo.run("build")
    assert (repo.states(), len(repo.prompts)) == ({"R1": "done"}, 1)


@pytest.mark.slow
def test_a_disk_that_fills_inside_a_landing_leaves_all_whole_and_the_change_kept(repo):
    env = with_git_that_fails_in_a_landing(repo, f"{HALFWAY}; echo 'No space left on device' >&2; exit 128")
    assert "No space left" in repo.run("build", code=1, env=env).err
    assert (repo.git("status", "--porcelain"), repo.states()) == ("", {"R1": "open"})
    repo.run("build")
    assert len(repo.prompts) == 1


@pytest.mark.slow
def test_a_disk_that_an_agent_fills_is_exit_1_and_blocks_nothing(repo):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    (cache := repo.outside / "cache").mkdir()
    repo.roles("cat /dev/zero > ../filler; touch work; echo x > bug; exit 1")
    script = 'mount -t tmpfs -o size=2m small "$XDG_CACHE_HOME" && exec "$@"'
    command, env = ["unshare", "-rm", "sh", "-c", script, "-", *RALPHKIT, "build"], {"XDG_CACHE_HOME": str(cache)}
    ran = subprocess.run(command, cwd=repo.root, env=os.environ | env, capture_output=True, text=True)
    assert (ran.returncode, repo.states(), repo.git("status", "--porcelain")) == (1, {"R1": "open"}, "")
    assert "space" in ran.stderr


@pytest.mark.slow  # It waits for the moment of each kill, and for agents that hang.
@pytest.mark.parametrize(
    "soak", [["kills", "8"], ["items", "15", "-j", "4"], ["habits", "40"], ["habits", "40", "-j", "4"]]
)
def test_a_short_soak(soak):
    ran = subprocess.run([sys.executable, SOAK, *soak], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"plan": "fix_plan.md"}])
def test_the_work_of_a_killed_session_is_kept_for_its_own_plan(repo, settings):
    repo.configure(**settings)
    repo.commit({"other.md": "- [ ] X1: Elsewhere\n"})
    repo.agent('touch half "$OUTSIDE/begun"; exec sleep 600')
    running = repo.start("build", "--plan", "other.md", fresh=True)
    wait_until((repo.outside / "begun").exists)
    running.kill()
    finish(running, -9)
    repo.roles()
    repo.run("build")
    kept = repo.git("show", "--name-only", "--format=%B", repo.git("rev-parse", "--glob=refs/ralphkit/X1") or "HEAD")
    assert kept.split("\n\n") == ["Kept from an attempt at X1: Elsewhere", "Ralph-Kept-For: main other.md", "\nhalf"]
