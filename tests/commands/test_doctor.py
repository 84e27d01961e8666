import shlex
import sys

import pytest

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
