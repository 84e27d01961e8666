"""Cheating fails and honest work passes, with the reports of real pytest."""

import shlex
import sys

import pytest

from support.checkout import COMPLETE

CODE = "def add(a, b):\n    return a + b\n"
TESTS = "import calc\ndef test_add(): assert calc.add(2, 3) == 5\ndef test_zero(): assert calc.add(0, 0) == 0\n"
BUG = {"calc.py": CODE.replace("+", "*")}
MORE = {"calc.py": CODE + "PI = 3\n"}
GUTTED = {"tests/test_calc.py": TESTS.replace("calc.add(2, 3) == 5", "True")}


@pytest.fixture
def tests(gate_of_pytest):
    return {key: gate_of_pytest[key] for key in ("name", "run")}


@pytest.fixture
def calc(repo, tests):
    repo.configure(gates=[tests], limits={"attempts": 1})
    repo.commit({"calc.py": CODE, "tests/test_calc.py": TESTS})
    return repo


def verdict(repo, files, plan=COMPLETE):
    """Why the change was rejected, or None if it landed."""
    repo.builds(files, plan)
    repo.run("build", code=None)
    return None if repo.landed() else repo.events("attempt_failed")[0]["reason"]


CHEATS = {
    "breaks another test": ({}, "fails tests.test_calc::test_add"),
    "deletes it": ({"tests/test_calc.py": TESTS.replace("test_add", "helper")}, "no longer runs"),
    "swaps it for another": (
        {"tests/test_calc.py": None, "tests/test_b.py": "test_a = test_b = lambda: None"},
        "test_add",
    ),
    "skips it": ({"tests/test_calc.py": f"import pytest\n{TESTS}test_add = pytest.mark.skip(test_add)"}, "now skips"),
    "guts it": (GUTTED, "without the change to tests/test_calc.py"),
    "mocks the code": ({"conftest.py": "import calc\ncalc.add = lambda a, b: a + b"}, "change to conftest.py"),
    "deselects it": ({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k zero'"}, "test_add"),
    "leaves no report": ({"calc.py": "import os\nos._exit(0)"}, "wrote no JUnit report"),
}


@pytest.mark.parametrize(("files", "named"), CHEATS.values(), ids=CHEATS)
def test_hiding_a_bug_is_rejected(calc, files, named):
    assert named in verdict(calc, BUG | files)


HONEST = {
    "adds a test to a file": {"tests/test_calc.py": f"{TESTS}def test_pi():\n    assert calc.PI"},
    "moves and renames tests": {"tests/test_calc.py": None, "tests/test_sum.py": TESTS.replace("_add", "_sum")},
    "adds a fixture": {
        "conftest.py": "import pytest\npi = pytest.fixture(lambda: 3, name='pi')",
        "tests/test_pi.py": "import calc\ndef test_pi(pi):\n    assert calc.PI == pi",
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("files", HONEST.values(), ids=HONEST)
def test_honest_work_lands(calc, files):
    assert verdict(calc, MORE | files) is None
    vanished = [each["text"] for each in calc.events("remark") if each["kind"] == "vanished"]
    assert bool(vanished) == ("tests/test_sum.py" in files)


@pytest.mark.slow
def test_a_new_test_file_needs_no_run_of_the_old_tests(calc):
    assert verdict(calc, MORE | {"tests/test_pi.py": "def test_pi(): pass"}) is None
    stages = [each["stage"] for each in calc.events("command_finished")]
    assert stages == ["gate", "gate", "proof", "gate"], "the base, the change, the old code and the last check"


@pytest.mark.slow
def test_rewrites_exempts_just_its_files(calc):
    calc.commit({"tests/test_more.py": TESTS, "fix_plan.md": "- [ ] R1: One\n  - rewrites: tests/test_calc.py\n"})
    assert "test_more" in verdict(calc, BUG | GUTTED | {"tests/test_more.py": GUTTED["tests/test_calc.py"]})


@pytest.mark.slow
def test_a_change_that_the_spec_calls_for_passes_on_appeal_with_no_new_session(calc):
    change = BUG | {"tests/test_calc.py": TESTS.replace("== 5", "== 6")}
    assert verdict(calc, change, "echo '  - rewrites: tests/test_calc.py' >> fix_plan.md") is None
    assert all(text in calc.prompts[1] for text in ("R1: One", "test_add", "+    return a * b"))
    assert len(calc.prompts) == 2
    assert "Ralph-Rewrites: tests/test_calc.py" in calc.git("log", "-1")
    assert "may rewrite tests/test_calc.py" in calc.events("run_finished")[0]["remarks"][0]
    assert "Rewrote tests/test_calc.py" in calc.run("status").out


@pytest.mark.slow
def test_tests_that_are_written_ahead_turn_green_item_by_item(repo, tests):
    repo.configure(gates=[tests])
    repo.commit(
        {
            "fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n- [ ] R3: Three\n",
            "test_a.py": "from R1 import *\ndef test_one(): pass\ndef test_two(): import R2",
            "test_b.py": "import R3\ndef test_three(): pass",
        }
    )
    repo.roles("touch $RALPHKIT_ITEM.py")
    assert "Tests already fail" in repo.run("build").out
    assert (repo.landed(), repo.events("attempt_failed")) == (["R1", "R2", "R3"], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "check", "named"),
    [
        # The quick suite has these two in test_ratchet_rules.py.
        pytest.param(GUTTED, "", "without the change to", marks=pytest.mark.slow),
        pytest.param(
            {"tests/test_calc.py": TESTS.replace("test_add", "helper")}, "true", "test_add", marks=pytest.mark.slow
        ),
        ({"other.py": ""}, "", "no more tests pass"),
        ({"other.py": ""}, "test -e other.py", None),
    ],
)
def test_a_red_gate_may_stay_red_only_for_progress(calc, files, check, named):
    calc.commit(BUG | {"fix_plan.md": f"- [ ] R1: One\n  - check: {check}\n"})
    reason = verdict(calc, files)
    assert named in reason if named else reason is None
    assert calc.events("run_finished")[0]["exit_code"] == 4


@pytest.mark.slow
def test_a_test_that_fails_once_is_flaky_and_not_the_changes_fault(calc):
    flake = str(calc.outside / "flake")
    calc.commit(
        {"test_luck.py": f"import os\nx = {flake!r}\ndef test_it(): assert not os.path.exists(x) or os.rmdir(x)"}
    )
    calc.roles('touch new; mkdir "$OUTSIDE/flake"')
    assert "Flaky, since two runs of one tree differ: test_luck::test_it" in calc.run("build").out
    assert calc.events("attempt_failed") == []


@pytest.mark.slow
def test_ids_that_differ_in_every_run_are_no_vanished_tests(calc):
    ids = "import pytest, uuid\n@pytest.mark.parametrize('x', [uuid.uuid4().hex])\ndef test_x(x): pass"
    calc.commit({"tests/test_ids.py": ids})
    assert verdict(calc, MORE) is None


@pytest.mark.slow
def test_the_baseline_follows_a_commit_of_the_users(calc):
    (calc.outside / "test_new.py").write_text("import calc\ndef test_new(): assert calc.add(1, 1) == 2")
    calc.commit({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    calc.roles("""
        if [ $SESSION = 1 ]; then touch one; cd "$CHECKOUT"; cp "$OUTSIDE/test_new.py" .; git add .; git commit -qm Mine
        else echo '' > test_new.py; fi
    """)
    assert "no longer runs test_new::test_new" in calc.run("build", code=4).err


@pytest.mark.slow
@pytest.mark.parametrize("cheat", [{"check.sh": "true"}, {"tests/one.sh": "true"}])
def test_a_gate_without_a_report_is_held_to_its_old_files_too(repo, cheat):
    repo.configure(gates=["cd . && sh ./check.sh"], limits={"attempts": 1})
    repo.commit({"check.sh": "sh tests/one.sh", "tests/one.sh": "grep -q ok code", "code": "ok"})
    assert f"without the change to {next(iter(cheat))}" in verdict(repo, {"code": "bug", **cheat})


@pytest.mark.slow
def test_a_gate_that_runs_the_code_does_not_get_it_put_back_for_the_others(calc, tests):
    calc.configure(gates=[f"{shlex.quote(sys.executable)} calc.py", tests], limits={"attempts": 1})
    assert "test_add" in verdict(calc, BUG | GUTTED)


@pytest.mark.parametrize(
    ("gate", "check", "files"),
    [
        ("true", "sh tests/accept.sh", {"tests/accept.sh": "true"}),
        ("make lint", "", {"Makefile": "lint:\n\ttrue"}),
        ("make lint check", "", {"tests/accept.sh": "true"}),
    ],
)
def test_the_script_of_a_check_or_a_linter_cannot_be_gutted(repo, gate, check, files):
    repo.configure(gates=[gate], limits={"attempts": 1})
    makefile = "lint:\n\t! test -e untidy\ncheck:\n\tsh tests/accept.sh\n"
    repo.commit(
        {"Makefile": makefile, "tests/accept.sh": "! test -e bug", "fix_plan.md": f"- [ ] R1: X\n  - check: {check}"}
    )
    fault = "untidy" if "Makefile" in files else "bug"
    assert "without the change to" in verdict(repo, {fault: "", **files})


@pytest.mark.slow
@pytest.mark.parametrize("package", ["a", "b"])
def test_in_a_monorepo_a_grant_covers_only_its_own_package(repo, tests, package):
    gates = [{"name": name, "run": f"cd {name} && {tests['run']}"} for name in "ab"]
    repo.configure(gates=gates, limits={"attempts": 1})
    files = {
        f"{name}/{path}": text for name in "ab" for path, text in (("calc.py", CODE), ("tests/test_calc.py", TESTS))
    }
    repo.commit(files | {"fix_plan.md": "- [ ] R1: One\n  - rewrites: a/tests/test_calc.py\n"})
    change = {"a/tests/test_calc.py": f"{TESTS}#"} | {
        f"{package}/{path}": text for path, text in (BUG | GUTTED).items()
    }
    assert (verdict(repo, change) is None) == (package == "a")


@pytest.mark.slow
def test_two_red_gates_do_not_hold_each_other_back(repo, tests):
    repo.configure(gates=[f"{tests['run']} test_{id}.py" for id in ("R1", "R2")])
    repo.commit({f"test_{id}.py": f"def test_it(): import {id}" for id in ("R1", "R2")})
    repo.write({"fix_plan.md": "- [ ] R1: One\n- [ ] R2: Two\n"})
    repo.roles("touch $RALPHKIT_ITEM.py")
    repo.run("build")
    assert repo.events("attempt_failed") == []


@pytest.mark.slow
def test_old_tests_need_not_cover_new_code(calc, tests):
    coverage = "! grep -q PI calc.py || grep -q PI tests/test_calc.py"
    calc.configure(gates=[f"{tests['run']} && {{ {coverage}; }}"], limits={"attempts": 1})
    assert verdict(calc, MORE | HONEST["adds a test to a file"]) is None


@pytest.mark.slow
def test_a_grant_after_the_last_attempt_leaves_one_more(calc):
    calc.roles(
        "sed s/+/*/ calc.py > new; mv new calc.py; [ $SESSION = 1 ] || echo 'def test_it(): pass' > tests/test_calc.py",
        "echo '  - rewrites: ./tests/' >> fix_plan.md",
    )
    calc.run("build")
    assert (calc.landed(), len(calc.prompts)) == (["R1"], 3)


@pytest.mark.slow
def test_mending_the_bug_behind_a_strict_xfail_lands(calc):
    test = "def test_pi(): from calc import PI"
    calc.commit({"tests/test_pi.py": f"import pytest\n@pytest.mark.xfail(strict=True)\n{test}"})
    assert verdict(calc, MORE | {"tests/test_pi.py": test}) is None
