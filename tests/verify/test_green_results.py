"""A gate that an earlier run has seen green on the same code is not run on the base again."""

import shlex

import pytest

from ralphkit.workspace.homes import workspaces_folder
from support.checkout import WRITES_A_FILE

pytestmark = pytest.mark.slow
RECALLED = "green from an earlier run"
KEPT = ".git/ralphkit-green"


@pytest.fixture
def settings(repo):
    """The gate is red while the project has a file `bug`, or the world outside it a file `storm`."""
    storm = shlex.quote(str(repo.outside / "storm"))
    return {"gates": [{"name": "tests", "run": f"! cat bug 2>&- && ! cat {storm} 2>&-"}], "limits": {"attempts": 1}}


@pytest.fixture
def green(repo, settings):
    repo.configure(**settings)
    repo.commit({".gitignore": ".env\nout/\n"})
    repo.run("build")
    return repo


def build_one_more(repo, *flags, code=0):
    """Return the run's output, and the names of the gates that it ran."""
    earlier = len(repo.events("command_finished"))
    if "- [ ]" not in (plan := repo.read("fix_plan.md")):
        repo.write({"fix_plan.md": f"{plan}- [ ] R{plan.count('[x]') + 1}: More\n"})
    ran = repo.run("build", *flags, code=code)
    gates = (each["name"] for each in repo.events("command_finished")[earlier:] if each["stage"] == "gate")
    return ran.out + ran.err, list(gates)


def test_a_later_build_runs_the_tests_for_its_item_and_for_the_last_check(green):
    green.commit({"specs/notes.md": "", "AGENT.md": "Be brief.\n"})
    out, gates = build_one_more(green)
    assert (RECALLED in out, gates) == (True, ["tests"] * 2)


def test_a_landing_is_kept_though_its_run_never_gets_to_the_last_check(repo, settings):
    repo.configure(**settings | {"limits": {"iterations": 1}})
    repo.items(2)
    repo.run("build", code=3)
    assert build_one_more(repo)[1] == ["tests"] * 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda repo, settings: repo.commit({"code.py": ""}),
        lambda repo, settings: repo.configure(**settings, setup=["true"]),
        lambda repo, settings: repo.configure(**settings, sandbox={"kind": "none", "env": ["A=1"]}),
        lambda repo, settings: repo.configure(gates=[{"name": "tests", "run": "true"}]),
        lambda repo, settings: repo.run("clean"),
        lambda repo, settings: [file.write_text('{"format": 1, "sec') for file in (repo.root / KEPT).iterdir()],
        lambda repo, settings: [file.write_text('{"format": 2}') for file in (repo.root / KEPT).iterdir()],
    ],
    ids=["code", "setup", "sandbox", "gate", "clean", "damage", "format"],
)
def test_the_base_is_checked_after(green, settings, edit):
    edit(green, settings)
    out, gates = build_one_more(green)
    assert (RECALLED in out, gates) == (False, ["tests"] * 3)


def test_the_base_is_checked_after_an_edit_to_a_copied_file(repo, settings):
    repo.configure(**settings, copy=[".env"])
    repo.commit({".gitignore": ".env\n", ".env": "A=1"})
    repo.run("build")
    assert RECALLED in build_one_more(repo)[0]
    repo.write({".env": "A=22"})
    assert RECALLED not in build_one_more(repo)[0]


def test_a_gate_that_may_read_the_plan_is_run_again(repo):
    gates = {"lint": "true", "words": "wc fix_plan.md", "tests": "true"}
    repo.configure(gates=[{"name": name, "run": run} for name, run in gates.items()])
    repo.run("build")
    assert build_one_more(repo)[1] == ["lint", "words", *gates, *gates]


def test_repair_and_doctor_use_no_kept_result(green):
    (green.outside / "storm").touch()
    green.run("doctor", code=1)
    green.roles('rm -f "$OUTSIDE/storm"; ' + WRITES_A_FILE)
    assert RECALLED not in build_one_more(green, "--repair")[0]
    assert "Repair what fails" in green.read("fix_plan.md")


def test_a_base_that_has_turned_red_costs_no_attempt_and_no_second_session(green):
    (green.outside / "storm").touch()
    assert "Without any change, the gate `tests`" in build_one_more(green, code=4)[0]
    assert (green.events("attempt_failed"), green.states()["R2"]) == ([], "open")
    sessions = len(green.events("attempt_started"))
    assert "Before any session" in build_one_more(green, code=4)[0]
    (green.outside / "storm").unlink()
    build_one_more(green)
    assert (green.landed(), len(green.events("attempt_started"))) == (["R1", "R2"], sessions)


def test_nor_does_it_on_a_cluster(green):
    (green.outside / "storm").touch()
    assert "Without any change" in build_one_more(green, "--cluster", "local", "-j", "1", code=4)[0]
    (green.outside / "storm").unlink()
    build_one_more(green)
    assert (green.events("attempt_failed"), len(green.events("attempt_started"))) == ([], 2)


def test_a_change_that_is_at_fault_is_blamed_after_one_check_of_the_base(green, settings):
    green.configure(**settings | {"limits": {"attempts": 2}})
    green.roles("touch bug")
    out, _ = build_one_more(green, code=4)
    assert (out.count("whose results are from an earlier run"), len(green.events("attempt_failed"))) == (1, 2)


def test_a_workspace_that_has_been_damaged_since_costs_no_attempt(repo):
    repo.configure(setup="mkdir -p out; echo whole > out/lib", gates=["grep -q whole out/lib"], limits={"attempts": 1})
    repo.commit({".gitignore": "out/\n"})
    repo.run("build")
    next(workspaces_folder().glob(f"*/job/{repo.root.name}/out/lib")).write_text("")
    assert RECALLED in build_one_more(repo)[0]
    assert (repo.landed(), repo.events("attempt_failed")) == (["R1", "R2"], [])


def test_a_gate_that_builds_is_run_after_all_if_a_linter_needs_that(repo):
    repo.configure(gates=["mkdir -p out; touch out/lib", {"name": "lint", "run": "rm out/lib"}])
    repo.commit({".gitignore": "out/\n"})
    repo.run("build")
    build_one_more(repo)
    assert repo.landed() == ["R1", "R2"]


def test_a_red_last_check_drops_what_it_contradicts(green):
    (green.outside / "storm").touch()
    green.roles("true")
    green.run("build", code=4)
    assert list((green.root / KEPT).iterdir()) == []


def test_setup_that_has_broken_since_stops_the_run_before_any_session(repo, settings):
    repo.configure(**settings, setup=f"! cat {shlex.quote(str(repo.outside / 'offline'))}")
    repo.run("build")
    (repo.outside / "offline").touch()
    next(workspaces_folder().glob("*/set-up.json")).unlink()
    assert "In a fresh workspace the setup" in build_one_more(repo, code=4)[0]
    assert len(repo.events("attempt_started")) == 1


def test_so_does_a_service(repo, settings):
    broken = shlex.quote(str(repo.outside / "broken"))
    repo.configure(**settings, services={"db": {"run": "sleep 600", "ready": f"! cat {broken}", "wait": "0.5s"}})
    repo.run("build")
    (repo.outside / "broken").touch()
    assert "the service `db`" in build_one_more(repo, code=4)[0]
    assert len(repo.events("attempt_started")) == 1


def test_only_a_few_results_of_a_gate_are_kept(repo):
    repo.items(6)
    repo.run("build")
    assert len(list((repo.root / KEPT).iterdir())) <= 4


@pytest.fixture
def dated(repo, gate_of_pytest):
    """One of the project's tests fails once there is a file `storm` outside it."""
    test = f"import os\ndef test_calm(): assert not os.path.exists({str(repo.outside / 'storm')!r})\n"
    repo.configure(gates=[gate_of_pytest], limits={"attempts": 1}, proof="off")
    repo.commit({"test_a.py": f"{test}def test_a(): assert not os.path.exists('out/bad')\n", ".gitignore": "out/\n"})
    repo.run("build")
    return repo


def test_a_test_that_has_turned_red_by_itself_is_not_the_changes_fault(dated):
    (dated.outside / "storm").touch()
    dated.roles("echo 'def test_b(): pass' > test_b.py")
    assert "now fail without any change: test_a::test_calm" in build_one_more(dated, code=4)[0]
    assert "R2" in dated.landed()


def test_a_session_cannot_make_the_base_look_red(dated):
    dated.roles("""
        echo 'def test_b(): pass' > test_b.py; mkdir -p out/__pycache__; touch out/__pycache__/x
        echo 'import os; os.makedirs("out/bad", exist_ok=True)' >> test_b.py
    """)
    build_one_more(dated, code=4)
    assert "test_a::test_a" in dated.events("attempt_failed")[0]["reason"]


def test_verify_uses_the_kept_results_and_checks_them_before_it_blames_a_change(dated):
    dated.write({"test_b.py": "def test_b(): pass\n"})
    ran = dated.run("verify")
    assert (RECALLED in ran.out, ran.out.count("gate tests")) == (True, 1)
    (dated.outside / "storm").touch()
    assert "whose results are from an earlier run" in dated.run("verify").out
