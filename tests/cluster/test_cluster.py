import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import ralphkit
from support.api_rules import KEY
from support.checkout import RALPHKIT, WRITES_A_FILE, finish, is_running, wait_until
from support.cluster import Cluster
from support.model_server import Reply, call

pytestmark = pytest.mark.slow
SIGNS_ITS_WORK = 'echo "$WORKER" > "$RALPHKIT_ITEM.txt"'
HANGS = 'touch half; echo "$WORKER $$" > "$OUTSIDE/new"; mv "$OUTSIDE/new" "$OUTSIDE/hangs"; exec sleep 600'
HANGS_AT_FIRST = f"[ $SESSION != 1 ] || {{ {HANGS}; }}; {SIGNS_ITS_WORK}"


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "cluster") as started:
        yield started


@pytest.fixture
def hanging(repo):
    """Waits for the agent that hangs, and returns its worker and its process."""
    pids = []

    def wait():
        wait_until((repo.outside / "hangs").exists)
        worker, _, pid = (repo.outside / "hangs").read_text().rpartition(" ")
        pids.append(int(pid))
        return worker, pids[-1]

    yield wait
    for pid in filter(is_running, pids):
        os.kill(pid, signal.SIGKILL)


def test_workers_build_from_bundles_in_their_own_homes_and_report_back(repo, cluster):
    cluster.add("a", "b")
    repo.write({".gitignore": ".env\n", ".env": "PORT=1\n"})
    repo.configure(copy=".env", gates=["grep -q PORT .env && ! cat bug 2>&-"])
    repo.items(3, R3="- after: R1, R2")
    repo.git("tag", "v1")
    repo.roles(f"""
        await 'seen session_started 2'
        [ $RALPHKIT_ITEM = R3 -a $RALPHKIT_ATTEMPT = 1 ] && touch bug first-try || rm -f bug
        {SIGNS_ITS_WORK}; {{ git describe --tags; cat .git/objects/info/alternates; }} > $RALPHKIT_ITEM.git
        echo "Built $RALPHKIT_ITEM"
    """)
    assert "jobs    2, on the cluster" in repo.run("build", "--cluster", cluster.address).out
    assert (sorted(repo.landed()), repo.has("first-try")) == (["R1", "R2", "R3"], True)
    assert {repo.read("R1.txt"), repo.read("R2.txt")} == {"a\n", "b\n"}
    version, objects = repo.read("R3.git").splitlines()
    assert version.startswith("v1-")
    assert Path(objects).is_relative_to(cluster.folder)
    assert "Built R3" in repo.read(repo.events("session_started")[-1]["transcript"])
    assert repo.git("status", "--porcelain") == repo.git("for-each-ref", "refs/ralphkit/bundle") == ""
    assert "Traceback" not in (cluster.folder / "scheduler/log").read_text()


def test_what_a_worker_has_passed_is_held_to_the_hooks_here_before_it_lands(repo, cluster):
    cluster.add("a")
    repo.hook("pre-commit", "! grep -r TODO R1.txt")
    repo.roles("[ $RALPHKIT_ATTEMPT = 1 ] && echo TODO > R1.txt || echo done > R1.txt")
    repo.run("build", "--cluster", cluster.address)
    assert [event["stage"] for event in repo.events("attempt_failed")] == ["hook"]
    assert repo.read("R1.txt") == "done\n"


def test_an_item_whose_worker_is_killed_lands_once_at_no_attempt(repo, cluster, hanging):
    cluster.add("a", "b")
    repo.roles(HANGS_AT_FIRST)
    running = repo.start("build", "--cluster", cluster.address)
    cluster.workers[killed := hanging()[0]].kill()
    assert "is lost" in finish(running, 0).out
    assert (repo.landed(), len(repo.events("attempt_started"))) == (["R1"], 1)
    assert {killed, repo.read("R1.txt").strip()} == {"a", "b"}


def test_with_its_only_worker_killed_a_run_waits_for_another_which_clears_up(repo, cluster, hanging):
    cluster.add("a")
    repo.roles(HANGS_AT_FIRST)
    running = repo.start("build", "--cluster", cluster.address)
    _, agent = hanging()
    cluster.workers["a"].kill()
    wait_until(lambda: repo.events("waiting"))
    cluster.add("b", HOME=str(cluster.folder / "a"))
    finish(running, 0)
    assert (repo.landed(), repo.has("half"), is_running(agent)) == (["R1"], False, False)
    assert len(repo.events("wait_ended")) == 1


def test_of_a_task_that_runs_twice_one_is_ended_and_the_other_lands(repo, cluster, hanging):
    cluster.add("a", "b")
    repo.roles(f"[ $SESSION != 1 ] || {{ {HANGS}; }}; await '[ -e \"$OUTSIDE/go\" ]'; {SIGNS_ITS_WORK}")
    running = repo.start("build", "--cluster", cluster.address)
    first, agent = hanging()

    async def forget(worker, dask_scheduler):
        await dask_scheduler.remove_worker(worker, close=False, stimulus_id="test")

    from distributed import Client  # At the top, it would slow the start of the quick suite.

    with Client(cluster.address, set_as_default=False) as client:
        # The scheduler takes the worker for lost, as it would behind a broken link, though it lives on.
        [busy] = [address for address, tasks in client.processing().items() if tasks]
        client.run_on_scheduler(forget, busy)
    wait_until(lambda: len(repo.prompts) == 2 and not is_running(agent))
    (repo.outside / "go").touch()
    finish(running, 0)
    assert (repo.landed(), repo.has("half")) == (["R1"], False)
    assert {first, repo.read("R1.txt").strip()} == {"a", "b"}


def test_a_worker_with_another_ralphkit_is_named_and_gets_no_work(repo, cluster, tmp_path):
    other = shutil.copytree(Path(ralphkit.__file__).parent, tmp_path / "other/ralphkit")
    (other / "text.py").write_text((other / "text.py").read_text() + "# Changed.\n")
    older = shutil.copytree(other, tmp_path / "older/ralphkit", ignore=shutil.ignore_patterns("version.py", "cluster"))
    cluster.add("other", PYTHONPATH=str(other.parent))
    cluster.add("older", PYTHONPATH=str(older.parent))
    repo.items(3)
    repo.roles(SIGNS_ITS_WORK)
    assert "No worker" in repo.run("build", "--cluster", cluster.address, code=1).err
    cluster.add("same")
    assert repo.run("build", "--cluster", cluster.address).out.count("is left out") == 2
    assert {repo.read(f"{id}.txt") for id in ("R1", "R2", "R3")} == {"same\n"}


@pytest.mark.parametrize(("how", "code"), [("stop", 3), ("time", 3), ("ctrl-c", 130)])
def test_a_limit_or_a_stop_reaches_a_running_attempt_whose_work_is_kept(repo, cluster, hanging, how, code):
    cluster.add("a")
    repo.roles(HANGS_AT_FIRST)
    running = repo.start("build", "--cluster", cluster.address, *["--max-time", "8s"] * (how == "time"))
    _, agent = hanging()
    if how == "stop":
        repo.run("stop", "--now")
    elif how == "ctrl-c":
        running.send_signal(signal.SIGINT)
    finish(running, code)
    assert not is_running(agent)
    repo.run("build")
    assert repo.has("half")


def test_the_key_stays_on_the_worker_and_the_cost_limit_holds_there(repo, cluster, model):
    cluster.add("a", ANTHROPIC_API_KEY=KEY)
    repo.configure(agent="anthropic")
    leaks = call("bash", command=f"echo {KEY} | tee leaked").calls
    model.replies += [Reply(KEY, leaks, usage={"input_tokens": 0, "output_tokens": 60_000})] * 3
    repo.run("build", "--cluster", cluster.address, "--max-cost", "1", code=3)
    assert (len(model.requests), repo.events("run_finished")[0]["cost_usd"]) == (2, 1.2)
    stored = [repo.git("log", "--all", "-p"), *map(Path.read_text, repo.root.glob(".ralphkit/**/*.json*"))]
    assert "leaked" in stored[0]
    assert KEY not in "".join(stored)


def test_waiting_for_a_worker_is_not_the_items_time(repo, cluster):
    repo.configure(limits={"item_time": "4s"})
    running = repo.start("build", "--cluster", cluster.address)
    wait_until(lambda: repo.events("waiting"))
    time.sleep(4)
    cluster.add("a")
    finish(running, 0)
    assert repo.landed() == ["R1"]


def test_a_worker_without_a_key_is_named(repo, cluster):
    cluster.add("a")
    repo.configure(agent="anthropic")
    assert re.search(
        "On the worker tcp://.*ANTHROPIC_API_KEY", repo.run("build", "--cluster", cluster.address, code=1).err
    )
    assert repo.states() == {"R1": "open"}


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_a_worker_confines_its_agent(repo, cluster):
    cluster.add("a")
    repo.configure(sandbox="bwrap", command=f"git log > log && ! ls '{cluster.folder}/a/log' && {WRITES_A_FILE}")
    repo.run("build", "--cluster", cluster.address)
    assert repo.has("R1.txt")


def test_a_shallow_clone_can_be_built(repo, cluster):
    cluster.add("a")
    repo.items(2)
    (repo.root / ".git/shallow").write_text(repo.git("rev-parse", "HEAD") + "\n")
    repo.roles(f"git log --oneline > log && {WRITES_A_FILE}")
    repo.run("build", "--cluster", cluster.address)
    assert repo.landed() == ["R1", "R2"]


def test_local_starts_worker_processes_that_hand_over_their_work_on_ctrl_c(repo, hanging):
    repo.items(2)
    repo.roles(f"[ $RALPHKIT_ITEM = R2 -o -e half ] || {{ {HANGS}; }}; echo $PPID > $RALPHKIT_ITEM.txt")
    command = [*RALPHKIT, "build", "--cluster", "local", "-j", "2"]
    running = subprocess.Popen(command, cwd=repo.root, process_group=0, stdout=-1, stderr=-1, text=True)
    hanging()
    wait_until(repo.landed)
    os.killpg(running.pid, signal.SIGINT)
    assert finish(running, 130).err == "Interrupted. Run the command again to go on.\n"
    worker = int(repo.read("R2.txt"))
    assert worker != running.pid
    assert not is_running(worker)
    assert repo.run("build", "--cluster", "local", "-j", "2").err == ""
    assert repo.has("half")


def test_a_scheduler_that_is_not_there_is_an_error_before_any_work(repo, cluster):
    cluster.scheduler.kill()
    assert "cannot reach" in repo.run("build", "--cluster", cluster.address, code=1).err
    assert repo.events() == []


def test_a_scheduler_that_dies_ends_the_run_and_the_attempt(repo, cluster, hanging):
    cluster.add("a")
    repo.roles(HANGS)
    running = repo.start("build", "--cluster", cluster.address)
    _, agent = hanging()
    cluster.scheduler.kill()
    assert "out of reach" in finish(running, 1).err
    wait_until(lambda: not is_running(agent))


def test_the_manuals_keys_and_settings_give_a_cluster_that_only_they_reach(repo, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    keys, settings = (re.search(rf"(?s)```sh\n({start}.*?)```", manual)[1] for start in ("openssl", "export"))
    variables = subprocess.check_output(["bash", "-ec", f"{keys}{settings}env -0"], cwd=tmp_path, text=True)
    env = dict(each.split("=", 1) for each in variables.split("\0") if each.startswith("DASK_"))
    with monkeypatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        cluster = Cluster(tmp_path / "cluster", "--protocol", "tls")
    with cluster:
        cluster.add("a", **env)
        assert "cannot reach" in repo.run("build", "--cluster", cluster.address, code=1).err
        repo.run("build", "--cluster", cluster.address, env=env)
    assert (cluster.address[:6], repo.landed()) == ("tls://", ["R1"])
