import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent


@pytest.mark.network
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_runs_the_demo_and_init(folder, source):
    def run(*command):
        return subprocess.run(command, cwd=folder.outside, check=True, stdout=subprocess.PIPE, text=True).stdout

    shutil.copytree(
        PROJECT, folder.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git", ".venv", ".agents", ".*_cache")
    )
    folder.git("init", "-q")
    folder.commit()
    run(sys.executable, "-m", "venv", "venv")
    if source == "wheel":
        run("venv/bin/pip", "wheel", "-q", "--no-deps", folder.root)
        run("venv/bin/pip", "install", "-q", *folder.outside.glob("*.whl"))
    else:
        run("venv/bin/pip", "install", "-q", f"git+{folder.root.rename(folder.outside / 'clone').as_uri()}")
    shutil.rmtree(folder.root if source == "wheel" else folder.outside / "clone")

    assert "3 done, 0 open" in run("venv/bin/ralphkit", "demo", "demo")
    assert "created   .gitignore" in run("venv/bin/ralphkit", "init", "new")
    assert "<style>:root" in run("sh", "-c", "cd demo && ../venv/bin/ralphkit report -o -")
    assert "needs Dask" in run("sh", "-c", "cd demo && ! ../venv/bin/ralphkit build --cluster local 2>&1")
