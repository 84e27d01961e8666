import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/plugins.md").read_text()
EXAMPLE = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL))


@pytest.mark.network
def test_the_manuals_example_installs_waits_out_a_fault_and_builds_an_item(repo):
    for name, text in EXAMPLE.items():
        (repo.outside / "acme-agent").mkdir(exist_ok=True)
        (repo.outside / "acme-agent" / name).write_text(text)
    site = repo.outside / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", site, repo.outside / "acme-agent"], check=True
    )
    program = repo.outside / "acme"
    program.write_text(
        """#!/bin/sh\n[ -e tried ] || { touch tried; exit 75; }; grep R1 > one.txt; echo '{"cost": 2, "text": ""}'"""
    )
    program.chmod(0o755)
    env = {"PYTHONPATH": str(site), "PATH": f"{repo.outside}{os.pathsep}{os.environ['PATH']}"}
    out = repo.run("build", "--agent", "acme", env=env).out
    assert all(text in out for text in ("acme: the acme CLI", "acme is busy", "Landed R1"))
    assert [event["cost_usd"] for event in repo.events("usage")] == [2]


def with_plugin(repo, code):
    """As an installer would leave it."""
    info = repo.outside / "mine-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ralphkit.agents]\nmine = mine:Mine\n")
    (repo.outside / "mine.py").write_text(f"from ralphkit.agents import *\n{code}")
    return {"PYTHONPATH": str(repo.outside)}


@pytest.mark.slow
def test_a_plugin_that_reports_no_usage_has_an_unknown_cost(repo):
    env = with_plugin(repo, "class Mine(Agent):\n def run(self, session): return Result(session.run('touch x').output)")
    repo.run("build", "--agent", "mine", env=env)
    assert repo.events("run_finished")[0]["cost_usd"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "remedy"),
    [("import gone", "does not load"), ("class Mine: pass", "subclass of"), ("class Mine(Agent): pass", "subclass of")],
)
def test_a_broken_plugin_is_named(repo, code, remedy):
    assert remedy in repo.run("build", "--agent", "mine", env=with_plugin(repo, code), code=1).err
