import os
import subprocess
import sys

import pytest


@pytest.fixture
def active_venv(repo):
    """The variables of a shell whose Python has the checkout installed in editable mode."""
    venv = repo.outside / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "app.pth").write_text(f"{repo.root / 'src'}\n")
    repo.commit({"pyproject.toml": "", "src/app.py": "OK = True\n"})
    return {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}:{os.environ['PATH']}"}


@pytest.mark.slow
def test_gates_test_the_workspace_despite_an_editable_install(repo, active_venv):
    repo.configure(gates=["python -c 'import app; assert app.OK'"], limits={"attempts": 1})
    repo.agent("echo 'OK = False' > src/app.py")
    assert "AssertionError" in repo.run("build", env=active_venv, code=4).err
    assert repo.read("src/app.py") == "OK = True\n"


@pytest.mark.slow
def test_set_up_cannot_reach_the_users_python(repo, active_venv):
    repo.configure(setup=f'! env | grep {active_venv["VIRTUAL_ENV"]} && test "$PIP_REQUIRE_VIRTUALENV"')
    repo.run("build", env=active_venv)
    assert repo.landed() == ["R1"]
