import shlex
import shutil
import signal
import socket
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from support.checkout import COMPLETE, WRITES_A_FILE, finish, wait_until
from support.images import containers_of, image_in

pytestmark = pytest.mark.slow

WORK = "echo one > one.txt"
# It needs no `ready`, since it is told its port.
REDIS_BY_HAND = {
    "run": 'redis-server --bind 127.0.0.1 --port $RALPHKIT_PORT --dir "$TMPDIR"',
    "env": {"PORT": "${RALPHKIT_PORT}"},
}
# Each of these fails on data that it has written before.
WRITES_TO_POSTGRES = 'psql "$DATABASE_URL" -v ON_ERROR_STOP=1 -c "create table once (a int)"'
WRITES_TO_REDIS = '[ "$(redis-cli -u "$REDIS_URL" incr once)" = 1 ]'


def broken_by(file):
    run = f'if [ -e {file} ]; then echo "No such module"; exit 3; fi; touch "$TMPDIR/up"; sleep 600'
    return {"run": run, "ready": 'test -e "$TMPDIR/up"'}


def needs(*programs):
    for program in programs:
        if not (shutil.which(program) or any(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))):
            pytest.skip(f"{program} is not installed")


@pytest.fixture
def servers():
    needs("initdb", "psql", "redis-server")


@pytest.fixture(scope="module")
def image_with_servers(tmp_path_factory):
    needs("podman", "redis-server")
    if not (postgres := max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)):
        pytest.skip("the image is made of Debian's postgresql")
    programs = ["env", "redis-cli", "redis-server", postgres / "psql"]
    with image_in(tmp_path_factory.mktemp("image"), programs, [postgres.parent, "/usr/share/postgresql"]) as name:
        yield name


@pytest.fixture(params=["none", "bwrap", "podman"])
def kind(request):
    """The setting for each way to run commands. The image has this machine's servers."""
    if request.param == "podman":
        return {"kind": "podman", "image": request.getfixturevalue("image_with_servers")}
    needs(*{request.param} - {"none"})
    return {"kind": request.param}


@pytest.fixture(params=["none", "bwrap"])
def on_this_machine(request):
    needs(*{request.param} - {"none"})
    return {"kind": request.param}


def failures(repo):
    return [(event["stage"], event["reason"]) for event in repo.events("attempt_failed")]


@pytest.mark.usefixtures("servers")
def test_two_jobs_have_a_postgres_and_a_redis_each_and_every_command_finds_fresh_data(repo, kind):
    writes = f"{WRITES_TO_POSTGRES} && {WRITES_TO_REDIS}"
    repo.items(2, R1=f"- check: {writes}")
    repo.hook("pre-commit", writes)
    repo.configure(
        command=f"{writes} && echo $PGPORT > $RALPHKIT_ITEM.txt",
        sandbox=kind,
        services={"db": "postgres", "cache": "redis"},
        gates=[writes, f"true && {writes}"],
    )
    repo.run("build", "-j", "2")
    assert (sorted(repo.landed()), failures(repo)) == (["R1", "R2"], [])
    assert len({repo.read("R1.txt"), repo.read("R2.txt"), "5432\n"}) == 3
    assert "image" not in kind or containers_of(kind["image"]) == []


@pytest.mark.usefixtures("servers")
def test_a_sandbox_has_the_usual_ports_and_no_other_network(repo, kind, model):
    if kind["kind"] == "none":
        pytest.skip("there is no private loopback")
    usual = "psql -h localhost -p 5432 -U postgres -c 'select 1' && redis-cli -p 6379 ping"
    held = f"{usual} && ! (: <>/dev/tcp/127.0.0.1/{model.server_port})"
    online = {"run": f"{WRITES_TO_POSTGRES} && : <>/dev/tcp/127.0.0.1/{model.server_port}", "network": True}
    calls = (f"{held} && redis-cli set kept yes", "redis-cli get kept > one.txt")
    repo.plays(*calls, sandbox=kind, services={"db": "postgres", "cache": "redis"}, gates=[held, online])
    repo.run("build")
    assert repo.read("one.txt") == "yes\n"


@pytest.mark.usefixtures("servers")
def test_two_jobs_have_the_same_ports_at_the_same_time(repo):
    needs("bwrap")
    waits = f"until [ -e {shlex.quote(str(repo.outside))}/go ]; do sleep 0.05; done"
    gate = f"[ $PGPORT = 5432 ] && {WRITES_TO_POSTGRES} && {WRITES_TO_REDIS} && if ls R?.txt; then {waits}; fi"
    repo.items(2)
    repo.configure(
        command=WRITES_A_FILE,
        sandbox={"kind": "bwrap", "read": str(repo.outside)},
        services={"db": "postgres", "cache": "redis"},
        gates=[gate],
    )
    running = repo.start("build", "-j", "2")
    wait_until(lambda: {it.get("job") for it in repo.events("command_started") if it["stage"] == "gate"} >= {1, 2})
    (repo.outside / "go").touch()
    finish(running, 0)
    assert (sorted(repo.landed()), failures(repo)) == (["R1", "R2"], [])


def test_two_jobs_serve_on_one_port_and_a_browser_sees_each_its_own_code(repo):
    needs("bwrap", "chromium", "curl")
    browser = "chromium --headless --no-sandbox --disable-gpu --dump-dom $BASE_URL"
    page = "<p id=a></p><script>fetch('name').then(r => r.text()).then(t => a.textContent = 'Hello ' + t)</script>"
    repo.commit({"index.html": page, "name": "nobody"})
    repo.items(2)
    with socket.create_server(("127.0.0.1", 0)) as unused:  # The agent's commands take turns with it.
        port = unused.getsockname()[1]
    web = {
        "run": f"cat *.txt name > /tmp/name; cp index.html /tmp; cd /tmp; python3 -m http.server -b 127.0.0.1 {port}",
        "ready": f"curl -sf localhost:{port}",
        "env": {"BASE_URL": f"http://localhost:{port}"},
    }
    # The server's copy is from its start, so one that had been left running would fail this.
    gate = f'{browser} --virtual-time-budget=5000 | tr -d "\\n" | grep "Hello $(cat *.txt name | tr -d "\\n")<"'
    repo.configure(command=WRITES_A_FILE, sandbox="bwrap", services={"web": web}, gates=[gate])
    repo.run("build", "-j", "2")
    assert (sorted(repo.landed()), failures(repo)) == (["R1", "R2"], [])


@pytest.mark.usefixtures("servers")
def test_postgres_takes_the_variables_of_its_image_and_the_users_own_win(repo, on_this_machine):
    env = {"POSTGRES_USER": "an app", "POSTGRES_PASSWORD": "p@'$x/:", "POSTGRES_DB": 'a"b', "REDIS_URL": "mine"}
    who = "psql \"$DATABASE_URL\" -Atc 'select current_user, current_database()'"
    gate = f'[ "$({who})" = \'an app|a"b\' ] && psql -c "" && ! PGPASSWORD=wrong psql -c "" && [ $REDIS_URL = mine ]'
    services = {"cache": "redis", "db": {"run": "postgres", "env": env}}
    repo.configure(command=WORK, sandbox=on_this_machine, services=services, gates=[gate])
    repo.run("build")


@pytest.mark.usefixtures("servers")
def test_on_the_machines_loopback_postgres_wants_a_password(repo):
    repo.configure(services={"db": "postgres"}, gates=['psql -c "" && ! PGPASSWORD=postgres psql -c ""'])
    repo.run("build")


def test_a_missing_server_is_named_with_its_package(repo, image):
    repo.configure(sandbox={"image": image}, services={"cache": "redis"})
    assert "Install the package `redis-server`" in repo.run("build", code=4).err


def test_a_rerun_finds_fresh_data_in_a_service_that_starts_after_set_up(repo):
    needs("redis-server")
    service = REDIS_BY_HAND | {"run": f"test -e installed && {REDIS_BY_HAND['run']}"}
    gate = {"name": "tests", "run": 'test ! -e R1.txt || [ "$(redis-cli -p $PORT incr runs)" = 2 ]'}
    repo.configure(setup="touch installed", services={"cache": service}, gates=[gate])
    repo.run("build", "-n", "1", code=3)
    runs = [event["passed"] for event in repo.events("command_finished") if event["stage"] == "gate"]
    assert runs == [True, False, False]


@pytest.mark.parametrize(
    ("service", "words"),
    [
        ({"run": "echo Out of luck; exit 3"}, "exited with 3"),
        ({"run": "echo Out of luck", "ready": "false"}, "has to keep running"),
        ({"run": "echo Out of luck; sleep 600", "ready": "echo Refused\nfalse\ntrue", "wait": "1s"}, "Refused"),
        ({"run": "echo Out of luck; sleep 600", "ready": "sleep 0.5; no-such-probe"}, "no-such-probe: command not"),
    ],
)
def test_a_service_that_does_not_start_ends_the_run_with_its_output_before_any_session(repo, service, words):
    repo.configure(services={"../$(web) \x1b[2J": service})
    for _ in ("in a fresh workspace", "and in that of an earlier run"):
        said = repo.run("build", code=4).err
        assert ("\nOut of luck" in said, words in said, "`../$(web)" in said, "\x1b" in said) == (1, 1, 1, 0), said
    assert repo.prompts == repo.events("attempt_started") == []
    assert "Out of luck" in repo.run("doctor", code=1).out


def test_a_change_that_breaks_a_service_fails_its_attempt_and_the_next_session_mends_it(repo):
    repo.agent(f"if [ -e broken ]; then rm broken; else touch broken; fi; {WORK}")
    repo.configure(services={"web": broken_by("broken")})
    repo.run("build")
    assert failures(repo) == [("service", "the service `web` exited with 3")]
    assert "- web: `if" in repo.prompts[0]
    assert "\nNo such module" in repo.prompts[1]


def test_a_service_that_stops_starting_through_no_fault_of_the_change_costs_no_attempt(repo):
    broken = shlex.quote(str(repo.outside / "broken"))
    repo.agent(f"{WORK}; [ $SESSION != 1 ] || touch {broken}")
    repo.configure(services={"web": broken_by(broken)}, limits={"attempts": 1})
    assert "\nNo such module" in repo.run("build", code=4).err
    (repo.outside / "broken").unlink()
    repo.run("build")
    assert (repo.landed(), failures(repo)) == (["R1"], [])


def test_a_service_that_fails_by_chance_or_only_when_a_later_gate_starts_costs_no_attempt(repo):
    fails_once, broken = (shlex.quote(str(repo.outside / name)) for name in ("fails once", "broken"))
    service = broken_by(broken)
    service["run"] = f"if rm {fails_once}; then exit 5; fi; {service['run']}"
    repo.agent(f"{WORK}; touch {fails_once}")
    gates = [f"[ ! -e one.txt ] || touch {broken}", "true"]
    repo.configure(services={"web": service}, gates=gates, limits={"attempts": 1})
    assert "\nNo such module" in repo.run("build", code=4).err
    assert failures(repo) == []


def test_an_edit_to_a_file_that_a_service_has_made_is_not_lost_in_silence(repo):
    repo.agent(f"{WORK}; echo mine > config.json; echo more >> web.log")
    repo.configure(services={"web": {"run": "touch web.log config.json; sleep 600", "ready": "ls config.json"}})
    repo.commit({".gitignore": "*.log"})
    assert "A service writes to config.json, so" in repo.run("build").out


def test_a_loop_keeps_its_work_when_a_service_stops_starting(repo):
    broken = shlex.quote(str(repo.outside / "broken"))
    repo.agent(f"[ $SESSION != 1 ] || {{ {WORK}; touch {broken}; }}; {COMPLETE}")
    repo.configure(services={"web": broken_by(broken)})
    repo.run("loop", "--task", "Work", code=4)
    (repo.outside / "broken").unlink()
    repo.run("loop", "--task", "Work")
    assert repo.read("one.txt") == "one\n"


def test_the_work_that_ctrl_c_keeps_has_no_file_of_a_service_that_was_starting(repo):
    started = repo.outside / "started"
    service = {"run": f"touch log {shlex.quote(str(started))}; sleep 600", "ready": "false"}
    repo.configure(services={"web": service}, gates=[])
    running = repo.start("build", "--no-gates", fresh=True)
    wait_until(started.exists)
    running.send_signal(signal.SIGINT)
    finish(running, 130)
    assert "log" not in repo.git("log", "--all", "--name-only", "--format=").split()


def test_a_gate_that_fails_shows_the_output_of_a_service_that_has_ended_meanwhile(repo):
    service = {"run": "until [ -e go ]; do sleep 0.05; done; echo Out of memory; rm go; exit 9", "ready": "true"}
    repo.configure(services={"web": service}, gates=["touch go; while [ -e go ]; do sleep 0.05; done; sleep 1; false"])
    assert "the service `web` exited with 9:\nOut of memory" in repo.run("build", code=4).err


def test_what_a_service_writes_joins_no_change_and_no_later_start(repo, on_this_machine):
    script = """
        mkdir -p logs; touch state.db logs/start; echo rewritten > config; echo rewritten > edited
        trap 'touch dump; exit' TERM
        touch "$TMPDIR/up"
        until [ -e asked ]; do sleep 0.05; done
        exec 5> late.log; rm asked
        while sleep 0.05; do :; done
    """
    repo.commit({"serve.sh": script, ".gitignore": "*.db\n", "config": "old\n", "edited": "old\n"})
    service = {
        "run": "! ls state.db logs/start late.log dump 2>&- | grep . && . ./serve.sh",
        "ready": 'ls "$TMPDIR/up"',
    }
    asks = "touch asked; while [ -e asked ]; do sleep 0.05; done"
    command = f"{asks}; echo mine > edited; echo mine > logs/code.py"
    repo.configure(command=command, sandbox=on_this_machine, services={"web": service})
    repo.run("build")
    assert set(repo.events("item_landed")[0]["files"]) - {"fix_plan.md"} == {"edited", "logs/code.py"}
    assert failures(repo) == []


def test_a_helper_that_a_service_has_detached_outlives_other_commands(repo):
    helper = 'setsid sleep 600 & echo $! > "$TMPDIR/helper"'
    service = {"run": f'({helper}); cp "$TMPDIR/helper" helper; sleep 600', "ready": "test -s helper"}
    repo.configure(services={"web": service}, gates=["kill -0 $(cat helper)"])
    repo.run("build")


def test_a_port_that_another_server_has_is_not_taken_for_the_service(repo):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        repo.configure(services={"web": {"run": "sleep 600", "ready": f"true localhost:{port}"}})
        assert f"port {port} of this machine, where another server listens" in repo.run("build", code=4).err


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.usefixtures("servers")
def test_services_are_gone_after_any_exit(repo, kind, ending):
    mark = uuid4().hex

    def left():
        everyone = psutil.process_iter(["environ", "name", "status"])
        own = (it for it in everyone if (it.info["environ"] or {}).get("OURS") == mark)
        return [it for it in own if it.info["status"] != psutil.STATUS_ZOMBIE]

    stubborn = {"run": "trap '' TERM; " * bool(ending) + "sleep 600", "ready": "true"}
    services = {"db": {"run": "postgres", "env": {"OURS": mark}}, "web": stubborn}
    command = f"{WORK}; sleep 600" if ending else WORK
    repo.configure(command=f"exec env -u OURS bash -c '{command}'", sandbox=kind, services=services)
    running = repo.start("build", fresh=True)
    if ending:
        wait_until(lambda: repo.events("session_started"))
        assert {"postgres", "sleep"} <= {it.info["name"] for it in left()}
        running.send_signal(ending)
    finish(running, {signal.SIGKILL: -9, None: 0}.get(ending, 130))
    if ending == signal.SIGKILL:
        wait_until(lambda: not any(it.info["name"] == "postgres" for it in left()))
        repo.run("clean")
    assert left() == []
    assert "image" not in kind or containers_of(kind["image"]) == []


@pytest.mark.parametrize("env", [{"A=B": "c"}, {"": "c"}, {"A": "\0"}])
def test_what_cannot_be_a_variable_is_refused_with_the_settings(repo, env):
    repo.configure(services={"web": {"run": "sleep 600", "env": env}})
    assert "cannot be a variable of the service `web`" in repo.run("build", code=1).err


@pytest.mark.parametrize("run", ["Postgres", "postgresql", "postgres:16"])
def test_a_near_miss_of_a_shorthand_is_refused_with_the_settings(repo, run):
    repo.configure(services={"db": run})
    assert "Write `postgres`" in repo.run("build", code=1).err
