import shlex
import sys
from pathlib import Path

import pytest

from ralphkit.verify.commit_rule import CONVENTIONAL_IN_LOWER_CASE
from support.checkout import finish, is_running, wait_until
from support.clis import RecordedCli

PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def app(repo):
    repo.configure(gates=[{"name": "tests", "run": f"{PYTHON} test_app.py"}])
    repo.commit({"app.py": "OK = True", "test_app.py": "import app\nassert app.OK"})
    return repo


def checks(repo, code=1):
    """The last of each name, which is the worst."""
    found = repo.run("doctor", "--json", code=code).json["checks"]
    return {check["name"]: f"{check['state']}: {check['detail']}" for check in found}


def test_a_sound_project_passes_with_no_session_and_no_trace(app, sandbox):
    gate = {"name": "tests", "run": "sh test_app.sh"}
    app.configure(gates=[gate], sandbox=sandbox)
    app.commit({"app.sh": "OK=1", "test_app.sh": '. ./app.sh; [ "$OK" ]'})
    head, out = app.git("rev-parse", "HEAD"), app.run("doctor").out
    assert all(f"✓ {name}" in out for name in ("git", "settings", "sandbox", "agent", "gates", "isolation"))
    assert "the ratchet is off" in out
    assert (app.prompts, app.git("status", "--porcelain", "--ignored"), app.git("rev-parse", "HEAD")) == ([], "", head)


@pytest.mark.slow
def test_gates_that_test_the_checkout_are_found_out(app):
    assert checks(app, 0)["isolation"].startswith("ok")
    app.configure(gates=[f"cd {shlex.quote(str(app.root))} && {PYTHON} -B test_app.py"])
    assert "failed: With every source file in the workspace broken" in checks(app)["isolation"]


def test_a_gate_that_needs_an_ignored_file_fails_with_its_output_and_the_remedy(app):
    app.configure(gates=["cat .env"])
    app.commit({".gitignore": ".env", ".env": ""})
    found = checks(app)
    assert all(text in found["gates"] for text in ("failed", "No such file", "`copy`"))
    assert found["isolation"] == "skipped: Mend `gates` first."


def test_a_hook_that_cannot_run_in_a_workspace_is_found(app):
    app.hook("pre-commit", "no-such-linter")
    assert "the hook `pre-commit` exited with 127" in app.run("doctor", code=1).out


@pytest.mark.parametrize(
    ("settings", "check", "remedy"),
    [
        ({"gate": "x"}, "settings", "Did you mean `gates`"),
        ({"sandbox": "docker"}, "sandbox", "needs an image"),
        ({"agent": "codex"}, "agent", "npm install -g @openai/codex"),
        ({"command": "myagnet --yes"}, "agent", "would not find `myagnet`"),
        ({"gates": []}, "gates", "Put your test command"),
    ],
)
def test_each_failure_comes_with_its_remedy(app, settings, check, remedy):
    app.configure(**settings)
    assert remedy in checks(app)[check]


def test_outside_a_repository_it_points_to_init(folder):
    assert "ralphkit init" in checks(folder)["git"]


@pytest.mark.slow
def test_it_names_the_clis_that_are_installed_and_a_missing_login(app, model, monkeypatch):
    RecordedCli("claude", app, model, monkeypatch)
    out = app.run("doctor", code=None).out
    assert all(text in out for text in ("claude: version 9999.0.0", "No login or key"))
    app.configure(agent="codex")
    assert "Also installed, for `agent:` in ralphkit.yaml: claude" in checks(app)["agent"]


@pytest.mark.parametrize(("env", "agent"), [({}, "codex"), ({"ANTHROPIC_API_KEY": "key"}, "anthropic")])
def test_init_takes_a_key_and_else_an_installed_cli(folder, model, monkeypatch, env, agent):
    RecordedCli("codex", folder, model, monkeypatch)
    (folder.root / "ralphkit.yaml").unlink()
    assert "codex" in folder.run("init", env=env).out
    assert f"\nagent: {agent}\n" in folder.read("ralphkit.yaml")


def details(repo, name, code=0):
    found = repo.run("doctor", "--json", code=code).json["checks"]
    return "\n".join(f"{check['state']}: {check['detail']}" for check in found if check["name"] == name)


def reporting(*cases):
    report = "".join(f'<testcase name="t{number}">{case}</testcase>' for number, case in enumerate(cases))
    return f"""sh -n app.sh && echo '<testsuite>{report}</testsuite>' > "$RALPHKIT_JUNIT" """


@pytest.mark.slow
def test_doctor_and_the_base_check_say_how_many_tests_skip_and_why(repo):
    skips = [f'<skipped message="{it}"/>' for it in ("slow", "db_test.go:7: no database", "db_test.go:9: no database")]
    repo.configure(gates=[reporting("", *skips, "<skipped/>", '<skipped type="pytest.xfail"/>')])
    repo.commit({"app.sh": ""})
    expected = (
        "1 pass, 0 fail, 4 skip, 1 fail as expected. They skip: 2 for `no database`, 1 for `slow`, 1 with no reason."
    )
    for told in (details(repo, "gates"), repo.run("build").out):
        assert (expected in told, "`services`" in told) == (True, True)


def test_a_failing_test_shows_its_error(repo):
    repo.configure(gates=[reporting("", '<error message="collection failure">E ModuleNotFoundError: six</error>')])
    repo.commit({"app.sh": ""})
    found = details(repo, "gates", code=1)
    assert ("1 pass, 0 fail, 0 skip, 1 file cannot be loaded" in found, "ModuleNotFoundError" in found) == (True, True)


@pytest.mark.slow
def test_an_error_that_the_report_lacks_is_taken_from_the_middle_of_the_output(repo):
    passes = "seq 500 | sed 's/.*/ok & passes &/'"
    repo.commit({"tests.tap": f"{passes}; echo 'not ok 501 adds'; echo '  expected 3'; {passes}; echo 1..1001; exit 1"})
    repo.configure(gates=[{"run": "sh tests.tap", "output": "tap"}])
    assert "expected 3" in details(repo, "gates", code=1)


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (". lib/app.sh; works", "ok: When the workspace's functions are made to fail, so does `tests`."),
        (". lib/app.sh", "warning: With every function in the workspace made to fail, `tests` still passed."),
    ],
)
def test_a_gate_that_notices_only_code_that_does_not_load_is_found_out(repo, test, expected):
    repo.configure(gates=[{"name": "tests", "run": "sh test_app.sh"}])
    repo.commit({"lib/app.sh": "works() { true; }", "test_app.sh": test})
    [finding] = details(repo, "isolation").splitlines()
    assert finding.startswith(expected)


@pytest.mark.slow
def test_a_gate_is_not_blamed_for_functions_that_are_not_its_to_test(repo):
    gates = [
        {"name": "tests", "run": "sh test_a.sh"},
        {"name": "build", "run": "cat a/app.sh | sh"},
        {"name": "constants' tests", "run": "cd b && cat values.sh | sh"},
        {"name": "Lua's tests", "run": "grep -q function c/app.lua", "paths": ["c/"]},
    ]
    repo.configure(gates=gates)
    repo.commit({"a/app.sh": "works() { true; }", "test_a.sh": ". a/app.sh; works", "b/values.sh": "ONE=1"})
    repo.commit({"c/app.lua": "function f() end", "c/tool.sh": "unused() { true; }"})
    found = details(repo, "isolation")
    assert ("warning" in found, "`constants' tests`, `Lua's tests` fails" in found) == (False, True)


NEEDS_A_TYPE = "head -1 $1 | grep -qE '^(feat|chore): [a-z]'"


@pytest.mark.parametrize(
    ("hook", "subject", "state", "remedy"),
    [
        (NEEDS_A_TYPE, None, "warning", CONVENTIONAL_IN_LOWER_CASE),
        (NEEDS_A_TYPE, "feat: {{ title }}", "failed", CONVENTIONAL_IN_LOWER_CASE),
        (NEEDS_A_TYPE, CONVENTIONAL_IN_LOWER_CASE, "ok", "`feat: one`"),
        ("grep -q PROJ- $1", None, "failed", "none of the common forms"),
        ("no-such-linter", None, "failed", "`setup`"),
    ],
)
@pytest.mark.slow
def test_a_commit_msg_hook_is_tried_before_any_session(repo, hook, subject, state, remedy):
    repo.hook("commit-msg", hook)
    repo.configure(commit={"subject": subject})
    found = details(repo, "commits", code=int(state == "failed"))
    assert (found.partition(":")[0], remedy in found, repo.prompts) == (state, True, [])


def test_commitlint_is_found_without_its_hook(repo):
    repo.commit({"commitlint.config.js": "module.exports = {extends: ['@commitlint/config-conventional']}"})
    assert CONVENTIONAL_IN_LOWER_CASE in details(repo, "commits")
    repo.configure(commit={"subject": CONVENTIONAL_IN_LOWER_CASE})
    assert details(repo, "commits") == ""


@pytest.mark.slow
def test_installer_settings_that_setup_lacks_are_named_with_a_remedy_that_works(repo, sandbox, monkeypatch):
    (Path.home() / ".npmrc").write_text("//registry.example.com/:_authToken=${MIRROR_TOKEN}")
    (Path.home() / ".gemrc").write_text("of another language")
    monkeypatch.setenv("MIRROR_TOKEN", "not a real one")
    repo.commit({"web/package.json": "{}"})
    setup = ['[ -s ~/.npmrc ] && [ "$MIRROR_TOKEN" ]']
    repo.configure(setup=setup, sandbox=sandbox)
    assert "`sandbox: {read: [~/.npmrc], env: [MIRROR_TOKEN]}`" in details(repo, "sandbox", code=1)
    for mended in ({**sandbox, "read": ["~/.npmrc"], "env": ["MIRROR_TOKEN"]}, "none"):
        repo.configure(setup=setup, sandbox=mended)
        assert "npmrc" not in details(repo, "sandbox")


@pytest.mark.slow
def test_two_doctors_at_once_do_not_wipe_or_break_each_others_workspace(app):
    started = app.outside / "started"
    gate = f"touch {shlex.quote(str(started))}; sleep 2; {PYTHON} -B test_app.py"
    app.configure(gates=[{"name": "tests", "run": gate}])
    first = app.start("doctor")
    wait_until(started.exists)
    second = app.start("doctor")
    assert ["✓ isolation" in finish(each, 0).out for each in (first, second)] == [True, True]


@pytest.mark.slow
def test_clean_removes_what_a_killed_doctor_has_left(app):
    noted = app.outside / "gate"
    app.configure(gates=[f'echo "$$ $PWD" > {shlex.quote(str(noted))}; exec sleep 120'])
    doctor = app.start("doctor", fresh=True)
    wait_until(lambda: noted.exists() and noted.read_text())
    doctor.kill()
    doctor.communicate()
    pid, workspace = noted.read_text().strip().split(" ", 1)
    assert app.run("clean", "--json").json["workspaces"] == 1
    assert (Path(workspace).exists(), is_running(pid)) == (False, False)
