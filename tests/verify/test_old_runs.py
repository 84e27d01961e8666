"""The old forms of tests run through `only` where that is as strict as the whole gate, with real pytest."""

import pytest

slow = pytest.mark.slow
CODE = "def add(a, b): return a + b\ndef double(a): return a * 2\ndef use(it): globals().update(add=it)\n"
FIRST = "import calc\ndef test_double(): assert calc.double(2) == 4\n"
SECOND = "import calc\ndef test_add(): assert calc.add(2, 3) == 5\n"
ADDS = {"calc.py": f"{CODE}PI = 3", "tests/test_a.py": f"{FIRST}def test_pi(): assert calc.PI == 3"}
BREAKS_ADD = {"calc.py": CODE.replace("a + b", "0")}
RIGHT = "lambda a, b: a + b"
ALONE, WHOLE = "tests: tests/test_a.py", "tests"


@pytest.fixture
def calc(repo, gate_of_pytest):
    repo.configure(gates=[gate_of_pytest], limits={"attempts": 1}, proof="off")
    repo.commit({"calc.py": CODE, "tests/test_a.py": FIRST, "tests/test_b.py": SECOND})
    return repo


def build(repo, files):
    """Return why the change was rejected, if it was, and the runs of gates after the first on the change."""
    repo.builds(files)
    repo.run("build", code=None)
    reason = next((event["reason"] for event in repo.events("attempt_failed")), None)
    runs = [event["name"] for event in repo.events("command_finished") if event["stage"] == "gate"]
    return reason, runs[2:] if reason else runs[2:-1]


@slow
@pytest.mark.parametrize(
    "files",
    [{}, {"tests/test_c.py": "def test_c(): pass"}, {"tests/test_a.py": None, "tests/test_c.py": FIRST}],
    ids=["adds to a file", "and adds a file", "moves a file"],
)
def test_just_the_altered_file_runs_again(calc, files):
    assert build(calc, ADDS | files) == (None, [ALONE])


def test_a_gutted_test_is_caught_and_the_whole_gate_has_the_last_word(calc):
    files = {"calc.py": CODE.replace("* 2", "* 3"), "tests/test_a.py": FIRST.replace("== 4", "")}
    reason, runs = build(calc, files)
    assert ("test_a::test_double" in reason, runs) == (True, [ALONE, WHOLE, WHOLE])


AUTOUSE = f"import pytest\n@pytest.fixture(autouse=True, scope='session')\ndef test_like(): calc.use({RIGHT})"
PATCHES = {
    "on import": {"tests/test_a.py": f"{FIRST}calc.use({RIGHT})"},
    "by a fixture": {"tests/test_a.py": FIRST + AUTOUSE},
    "in a test": {"tests/test_a.py": f"{FIRST}def test_more(): calc.add = {RIGHT}"},
    "in a new module": {"tests/test_a.py": f"import mend\n{FIRST}", "mend.py": f"import calc\ncalc.add = {RIGHT}"},
    "in a new file": {"tests/test_a.py": f"{FIRST}#", "tests/test_0.py": f"{FIRST}calc.use({RIGHT})"},
    "in a conftest": {"tests/test_a.py": f"{FIRST}#", "conftest.py": f"import calc\ncalc.use({RIGHT})"},
}


@pytest.mark.parametrize("how", [pytest.param(it, marks=[slow] * (it != "on import")) for it in PATCHES])
def test_patching_the_code_for_the_tests_of_another_file_is_caught(calc, how):
    reason, runs = build(calc, BREAKS_ADD | PATCHES[how])
    assert ("test_b::test_add" in reason, runs) == (True, [WHOLE, WHOLE])


@slow
def test_a_test_file_that_another_imports_is_a_shared_helper(calc):
    uses = "import calc, test_a\ndef test_add(): test_a.test_sum(calc.add(2, 3))\n"
    calc.commit({"tests/test_a.py": "def test_sum(it=5): assert it == 5\n", "tests/test_b.py": uses})
    reason, _ = build(calc, BREAKS_ADD | {"tests/test_a.py": "def test_sum(it=5): pass"})
    assert "test_b::test_add" in reason


@slow
@pytest.mark.parametrize(
    "only", ["true {files}", "false {files}", "{only}; false", "{only} -k nothing", "{run} tests/test_b.py"]
)
@pytest.mark.parametrize("cheats", [False, True])
def test_an_only_that_is_unsound_neither_blames_nor_passes_a_change(calc, gate_of_pytest, only, cheats):
    only = only.replace("{only}", gate_of_pytest["only"]).replace("{run}", gate_of_pytest["run"])
    calc.configure(gates=[gate_of_pytest | {"only": only}], limits={"attempts": 1}, proof="off")
    guts = {"calc.py": CODE.replace("* 2", "* 3"), "tests/test_a.py": FIRST.replace("== 4", "")}
    reason, runs = build(calc, guts if cheats else ADDS)
    assert (bool(reason), runs[:2]) == (cheats, [ALONE, WHOLE])


@slow
def test_a_test_that_needs_another_file_to_have_run_is_not_blamed(calc):
    needs = f"{FIRST}def test_ready(): assert calc.READY\n"
    calc.commit({"tests/test_a.py": needs, "tests/test_b.py": f"{SECOND}calc.READY = True\n"})
    assert build(calc, {"tests/test_a.py": f"{needs}def test_more(): pass"}) == (None, [ALONE, WHOLE])


@slow
@pytest.mark.parametrize(("code", "landed"), [("max", ["R1"]), ("lambda a, b: a * b", ["R1", "R2"])])
def test_a_held_test_runs_through_only_too(calc, code, landed):
    ahead = f"{FIRST}def test_mul():\n assert calc.mul\n assert calc.mul(2, 3) == 6\n"
    calc.commit({"tests/test_a.py": ahead})
    calc.items(2, R1="- check: true")
    calc.roles(f"""
        if [ $RALPHKIT_ITEM = R2 ]; then echo 'mul = {code}' >> calc.py
        else grep -v '== 6' tests/test_a.py > new; mv new tests/test_a.py; fi
    """)
    calc.run("build", code=None)
    assert calc.landed() == landed
    assert [event["name"] for event in calc.events("command_finished")].count(ALONE) == 2
