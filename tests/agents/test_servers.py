"""What a built-in agent's `bash` leaves behind: servers, and files in the temporary folder."""

import shlex
import shutil
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from ralphkit.workspace.services.ports import free_port, is_taken
from support.checkout import DETACHES, finish, is_running, wait_until
from support.images import containers_of, image_in

pytestmark = pytest.mark.slow

WORK = "echo 1 > one.txt"


def server(command, name="web", timeout=0.1):
    return {"tool": "bash", "command": command, "server": name, "timeout": str(timeout)}


@pytest.fixture(params=["none", "bwrap", "podman", "srt"])
def with_redis(request, tmp_path):
    """The setting for each back end, with a real server at hand."""
    if request.param == "srt":
        request.getfixturevalue("srt")
    for program in {"redis-server", request.param} - {"none"}:
        if not shutil.which(program) or (program == "podman" and sys.platform != "linux"):
            pytest.skip(f"{program} is not installed")
    if request.param != "podman":
        yield {"kind": request.param}
        return
    with image_in(tmp_path, ["redis-server", "redis-cli"]) as image:
        yield {"kind": "podman", "image": image}
        assert containers_of(image) == []


def test_later_commands_reach_a_server_until_it_is_replaced_or_the_session_ends(repo, with_redis):
    with free_port() as port:
        run, ask = f"redis-server --port {port} --bind 127.0.0.1 --save ''", f"redis-cli -p {port}"
        once_up = f"until {ask} ping >/dev/null 2>&1; do sleep 0.05; done; {ask}"
        calls = [server(run), f"{once_up} set a 1", f"{ask} get a", {"tool": "read", "path": "$TMPDIR/server-1.log"}]
        calls += [server(f"{run} --daemonize yes --pidfile ''", timeout=30), f"{once_up} dbsize", WORK]
        repo.plays(*calls, sandbox=with_redis, gates=[f"! {ask} ping"], limits={"gate": "1m"})
        repo.run("build")
        started, _, value, log, _, keys, _ = repo.answers()
        assert "It is running. Its output goes to $TMPDIR/server-1.log" in started
        assert (value, "Ready to accept" in log, keys, is_taken(port)) == ("1\n", True, "0\n", False)


def test_a_server_shares_the_loopback_of_the_projects_services(repo, with_redis):
    repo.plays(server('redis-cli -u "$REDIS_URL" ping', timeout=30), WORK, sandbox=with_redis, services={"db": "redis"})
    repo.run("build")
    assert repo.answers()[0].startswith("PONG\n[The command exited with 0.]")


def test_a_server_that_fails_at_once_is_an_error_with_its_output(repo):
    repo.plays(server("echo No such port >&2; exit 3", timeout=30), WORK)
    repo.run("build")
    assert repo.answers()[0] == "No such port\n[The command exited with 3.]\n"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_server_outlives_a_run_that_is_ended(repo, ending):
    ids = repo.outside / "ids"
    noting = shlex.quote(str(ids))
    repo.plays(server(f"{DETACHES} >> {noting}; sleep 600 & echo $! >> {noting}; wait", timeout=600))
    running = repo.start("build", fresh=True)
    wait_until(lambda: ids.exists() and len(ids.read_text().split()) == 2)
    detached, plain = map(int, ids.read_text().split())
    running.send_signal(ending)
    finish(running, 130 if ending == signal.SIGINT else -ending)
    wait_until(lambda: not is_running(plain))
    assert ending == signal.SIGKILL or not is_running(detached)
    repo.plays(WORK)
    repo.run("build")
    assert not is_running(detached)


def test_read_finds_what_bash_wrote_to_the_sandboxs_tmp(repo, sandbox):
    reads = [{"tool": "read", "path": path} for path in ("/tmp/notes/a", "$TMPDIR/notes/a", "/tmp/notes")]
    repo.plays('mkdir "$TMPDIR/notes"; echo noted > "$TMPDIR/notes/a"', *reads, WORK, sandbox=sandbox)
    repo.run("build")
    assert repo.answers()[1:4] == ["noted\n", "noted\n", "a"]


def test_with_no_sandbox_read_finds_only_the_sessions_own_files_in_the_machines_tmp(repo):
    with TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "old").write_text("private")
        repo.plays(
            f"echo noted > {folder}/new", *({"tool": "read", "path": f"{folder}/{it}"} for it in ("new", "old")), WORK
        )
        repo.run("build")
    _, new, old, _ = repo.answers()
    assert (new, "outside the workspace" in old) == ("noted\n", True)


@pytest.mark.parametrize("address", ["127.0.0.1", "::"])
def test_in_srt_a_command_with_the_network_reaches_a_server(repo, srt, address):
    with free_port() as port:
        fetch = f"curl -sf --retry 9 --retry-all-errors localhost:{port}/fix_plan.md"
        started = server(f"python3 -m http.server -b {address} {port}", timeout=3)
        repo.plays(started, fetch, WORK, sandbox=srt | {"network": True, "hosts": []})
        repo.run("build")
    assert "R1: One" in repo.answers()[1]
