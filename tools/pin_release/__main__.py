"""Pins a release for the tests in tests/release: python tools/pin_release COMMIT.

It installs that commit into a new virtual environment, and has record.py write tests/release/COMMIT/ with it.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]


def main():
    parser = argparse.ArgumentParser(prog="pin_release", description=__doc__)
    parser.add_argument("commit")
    found = subprocess.run(
        ["git", "rev-parse", "--quiet", "--verify", f"{parser.parse_args().commit}^{{commit}}"],
        cwd=PROJECT,
        capture_output=True,
        text=True,
    )
    if found.returncode:
        parser.error("this clone has no such commit")
    commit = found.stdout.strip()
    target = PROJECT / "tests/release" / commit[:7]
    if target.exists():
        parser.error(f"{target} exists. What a release did never changes: remove it only to pin more of it")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        python = install(export(commit, scratch), scratch / "venv")
        command = [python, HERE / "record.py", scratch / "source", scratch / "projects", scratch / "pinned"]
        if subprocess.run(command, cwd=scratch, env=bare_environment(scratch / "home")).returncode:
            sys.exit("Nothing was written.")
        shutil.copytree(scratch / "pinned", target)
    print(f"Wrote {target}")


def export(commit, scratch):
    (source := scratch / "source").mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=PROJECT, check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
    return source


def install(source, folder):
    """Returns the Python of a new environment that holds the release and nothing of this checkout."""
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile", source], check=True
    )
    return python


def bare_environment(home):
    """Returns variables that lead to no key, login or setting of the person who runs this."""
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath]),
        "PYTHONPATH": str(PROJECT / "tests"),
        "PYTHONUTF8": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        "TZ": "UTC",
    }


if __name__ == "__main__":
    main()
