"""Whatever judges a change is held in its old form, for later items too."""

import json
import shutil

import pytest

from support.checkout import COMPLETE

slow = pytest.mark.slow
AHEAD = "import m\ndef test_add(): assert m.add(1, 2) == 3\ndef test_mul():\n assert m.mul\n assert m.mul(2, 3) == 6\n"
ADD = "echo 'def add(a, b): return a + b' >> m.py"
FORBIDS = '#!/bin/sh\n! git diff --cached | grep "^+.*FORBIDDEN"\n'


@pytest.fixture(scope="module")
def tests(gate_of_pytest):
    return {"name": "tests", "run": gate_of_pytest["run"]}


def build(repo, *steps, plan=COMPLETE, fields=None, **settings):
    """Build an item with each script, and return why any was refused, by id."""
    repo.configure(limits={"attempts": 1}, **settings)
    repo.items(len(steps), **fields or {})
    repo.roles("\n".join(f"if [ $RALPHKIT_ITEM = R{n} ]; then {step}; fi" for n, step in enumerate(steps, 1)), plan)
    repo.run("build", code=None)
    return {event["item"]: event["reason"] for event in repo.events("attempt_failed")}


def replace(old, new, file):
    return f"sed 's/{old}/{new}/' {file} > new; cat new > {file}; rm new"


def held(repo):
    return sorted(json.loads(repo.read("ralphkit.lock")).get("held", ()))


@slow
def test_the_line_at_which_a_test_fails_may_not_be_rewritten(repo, tests):
    repo.write({"m.py": "mul = max\n", "test_m.py": AHEAD})
    refused = build(repo, f"{ADD}; {replace('== 6', '> 6', 'test_m.py')}", gates=[tests])
    assert "test_m::test_mul fails, and a test may not be rewritten" in refused["R1"]


@slow
@pytest.mark.parametrize(
    ("before", "code", "refused"),
    [
        (AHEAD, "max", ["R2"]),
        pytest.param(AHEAD, "lambda a, b: a * b", [], marks=slow),
        pytest.param(f"from m import mul\n{AHEAD}", "max", ["R2"], marks=slow),
    ],
)
def test_a_failing_test_is_held_until_its_old_form_passes(repo, tests, before, code, refused):
    repo.write({"m.py": "", "test_m.py": before})
    guts = f"{ADD}; {replace('m.mul(2, 3) == 6', 'True', 'test_m.py')}"
    reasons = build(repo, guts, f"echo 'mul = {code}' >> m.py", gates=[tests], fields={"R1": "- check: true"})
    assert list(reasons) == refused
    assert all("with test_m.py as it was before an item changed it" in reason for reason in reasons.values())
    assert held(repo) == ["test_m.py"] * len(refused)


@slow
@pytest.mark.parametrize("mark", ["xfail", "skipif(not hasattr(m, 'mul'), reason='')"])
def test_so_is_one_that_is_skipped_or_expected_to_fail(repo, tests, mark):
    repo.write(
        {"m.py": "", "test_m.py": AHEAD.replace("def test_mul", f"import pytest\n@pytest.mark.{mark}\ndef test_mul")}
    )
    guts = f"{ADD}; {replace('m.mul(2, 3) == 6', 'True', 'test_m.py')}"
    assert list(build(repo, guts, "echo 'mul = max' >> m.py", gates=[tests])) == ["R2"]


@slow
@pytest.mark.parametrize(("code", "refused"), [("max", ["R2"]), ("lambda a, b: a * b", [])])
def test_so_is_its_helper_while_later_tests_may_need_the_new_one(repo, tests, code, refused):
    test = "import m, conftest\ndef test_mul(): conftest.same(m.mul(2, 3), 6)\n"
    repo.write({"m.py": "", "conftest.py": "def same(a, b): assert a == b\n", "test_m.py": test})
    guts = "printf 'def same(a, b): pass\\nnew = 1\\n' > conftest.py"
    uses = f"echo 'mul = {code}' >> m.py; echo 'from conftest import new' >> test_m.py"
    assert list(build(repo, guts, uses, gates=[tests], fields={"R1": "- check: true"})) == refused


@slow
def test_a_gate_with_paths_runs_when_its_tests_change(repo, tests):
    repo.write({"src/m.py": "", "tests/test_m.py": "def test_a(): pass\ndef test_b(): pass\n"})
    refused = build(repo, "echo 'def test_a(): pass' > tests/test_m.py", gates=[{**tests, "paths": "src/"}])
    assert "no longer runs tests.test_m::test_b" in refused["R1"]


@slow
def test_a_gate_with_paths_does_not_run_for_another_gates_tests(repo):
    gates = [{"name": f"{name} tests", "run": "true", "paths": f"{name}/"} for name in ("api", "web")]
    assert build(repo, "mkdir api; touch api/test_a.py", gates=gates) == {}
    assert [event["name"] for event in repo.events("command_started")].count("web tests") == 2


@slow
def test_a_test_whose_id_moves_with_a_line_of_the_readme_is_not_lost(repo, tests):
    source = "import pytest\n@pytest.mark.parametrize('n', [open('README').read().index('>')])\ndef test_doc(n): pass\n"
    repo.write({"README": "> one", "test_m.py": source})
    assert build(repo, "echo 'More. > one' > README", gates=[tests]) == {}


@slow
@pytest.mark.parametrize(
    "guts",
    [
        "echo '#!/bin/sh' > hooks/pre-commit",
        pytest.param("rm hooks/pre-commit", marks=slow),
        pytest.param("chmod -x hooks/pre-commit", marks=slow),
    ],
)
def test_a_tracked_hook_goes_on_running_in_its_old_form(repo, guts):
    repo.write({"hooks/pre-commit": FORBIDS})
    (repo.root / "hooks/pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", "hooks")
    refused = build(repo, guts, "echo FORBIDDEN > code", "echo fine > code")
    assert (list(refused), repo.landed()) == (["R2"], ["R1", "R3"])
    assert "with hooks/pre-commit as it was" in refused["R2"]


@slow
@pytest.mark.parametrize("layout", ["husky", "link", "call"])
def test_so_does_a_script_that_an_untracked_hook_leads_to(repo, layout):
    script = ".husky/pre-commit" if layout == "husky" else "tools/forbid"
    repo.write({script: FORBIDS, ".gitignore": "_\n"})
    (repo.root / script).chmod(0o644 if layout == "husky" else 0o755)
    repo.hook("pre-commit", 'sh -e "$(dirname "$0")/../pre-commit"' if layout == "husky" else f'"$PWD/{script}"')
    if layout == "husky":
        (repo.root / ".git/hooks").rename(repo.root / ".husky/_")
        repo.git("config", "core.hooksPath", ".husky/_")
    elif layout == "link":
        (repo.root / ".git/hooks/pre-commit").unlink()
        (repo.root / ".git/hooks/pre-commit").symlink_to(f"../../{script}")
    assert list(build(repo, f"echo true > {script}", "echo FORBIDDEN > code")) == ["R2"]


GATE = {"run": "bash check.sh", "paths": "src/"}
GUTS, BREAKS = "echo true > check.sh", "mkdir -p src; touch src/bug"


@pytest.fixture
def scripted(repo):
    repo.write({"check.sh": "test ! -e src/bug\n"})
    return repo


@slow
def test_the_script_of_a_gate_without_a_report_is_held_for_later_items(scripted):
    assert list(build(scripted, GUTS, BREAKS, gates=[GATE])) == ["R2"]
    assert "drift --accept" in scripted.events("run_finished")[0]["remarks"][-1]


@slow
@pytest.mark.parametrize("how", ["rewrites", "edit", "accept"])
def test_a_grant_or_a_person_releases_it(scripted, how):
    build(scripted, GUTS, gates=[GATE])
    assert held(scripted) == ["check.sh"]
    if how == "edit":
        scripted.commit({"check.sh": "true # Mine\n"})
    elif how == "accept":
        assert "Accepted check.sh" in scripted.run("drift", "--accept", "check.sh").out
    item = "- [ ] R2: Two\n" + "  - rewrites: check.sh\n" * (how == "rewrites")
    scripted.write({"fix_plan.md": scripted.read("fix_plan.md") + item})
    scripted.roles(BREAKS)
    scripted.run("build")
    assert held(scripted) == []


@slow
def test_the_script_of_a_later_items_check_is_held(repo):
    repo.write({"tests/r2.sh": "test -e two\n"})
    refused = build(repo, "echo true > tests/r2.sh", "touch other", fields={"R2": "- check: bash tests/r2.sh"})
    assert "with tests/r2.sh as it was" in refused["R2"]


@slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_cargos_settings_are_held_while_its_dependencies_may_change(repo):
    def manifest(name):
        return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'

    repo.write(
        {
            "Cargo.toml": manifest("app"),
            "src/lib.rs": "pub const N: u8 = 1;\n",
            ".gitignore": "target\n*.lock\n!ralphkit.lock\n",
        }
    )
    repo.write({"tests/n.rs": "#[test] fn n() { assert_eq!(app::N, 1); }\n"})
    repo.write({"dep/Cargo.toml": manifest("dep"), "dep/src/lib.rs": "pub const N: u8 = 1;\n"})
    off, breaks = "echo 'autotests = false' >> Cargo.toml", replace("= 1", "= 2", "src/lib.rs")
    depends = """printf '[dependencies]\\ndep.path = "dep"\\n' >> Cargo.toml; echo 'pub use dep::N;' > src/lib.rs"""
    refused = build(repo, f"{off}; {breaks}", off, breaks, depends, gates=["cargo test -q --offline"])
    assert (list(refused), repo.landed()) == (["R1", "R3"], ["R2", "R4"])
