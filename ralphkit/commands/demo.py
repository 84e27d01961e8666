"""Implements `demo`, which plans and builds a CSV tool from its specs, then changes one sentence and builds again."""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import yaml

from ralphkit.agents.registry import create_agent
from ralphkit.build.loop import build
from ralphkit.build.options import BuildOptions
from ralphkit.commands.drift import DriftReport, report_drift
from ralphkit.commands.init.scaffold import render_folder, write_missing
from ralphkit.commands.plan import plan
from ralphkit.errors import RalphkitError
from ralphkit.events import Emit, PhaseStarted
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.settings.overrides import Overrides
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.runner import Launch, in_bash, run_process
from ralphkit.workspace.workspace import Workspace

EXAMPLE_ARGUMENTS = "-m csv_dedup people.csv --key email"
_SCRIPT = "turns.yaml"
_SPEC = "specs/dedup.md"
_OLD_SENTENCE, _NEW_SENTENCE = "Values are compared exactly.", "Values are compared without regard to case."


@dataclass(frozen=True)
class Demonstrated:
    root: Path
    commits: list[str]
    example_input: str
    example_output: str


def run_demo(
    folder: Path | None, flags: Overrides, view: Emit, show_drift: Callable[[DriftReport], None]
) -> Demonstrated:
    if folder and folder.exists() and any(folder.iterdir()):
        raise RalphkitError(f"{folder} is not empty. Name a new folder, or none for a temporary one.")
    root = (folder or Path(tempfile.mkdtemp(prefix="ralphkit-demo-"))).resolve()
    files = render_folder("demo")
    agent = flags.agent or ("command" if flags.command else "replay")
    chosen = {"agent": agent, "command": flags.command, "model": flags.model}
    given = {key: value for key, value in chosen.items() if value}
    if agent == "replay":
        given |= {"replay": _SCRIPT, "sandbox": "none"}  # The script runs no command that needs confining.
        given |= {"proof": "require"}
    else:
        del files[_SCRIPT]  # The script would give a real agent the answers.
        create_agent(msgspec.convert(given, Settings), root)  # Without a key, fail while the folder is still empty.
    python = shlex.quote(sys.executable)
    gates = [{"name": "tests", "run": f"{python} -m unittest"}]
    files[SETTINGS_FILE] = yaml.safe_dump({**given, "gates": gates}, sort_keys=False)
    write_missing(root, files)
    repository = Repository.create(root)
    repository.commit_files(list(files), "Specify a CSV de-duplication tool")

    plan(repository, Overrides(), view)
    build(repository, BuildOptions(), view)
    view(PhaseStarted(f"You change one sentence in {_SPEC}, and run `ralphkit drift`"))
    (root / _SPEC).write_text(files[_SPEC].replace(_OLD_SENTENCE, _NEW_SENTENCE), encoding="utf-8")
    show_drift(report_drift(repository, strict=False))
    build(repository, BuildOptions(), view)
    Workspace(repository).wipe()
    example = run_process(Launch(in_bash(f"{python} -B {EXAMPLE_ARGUMENTS}"), root, os.environ), timeout=60)
    return Demonstrated(root, repository.log("--reverse"), files["people.csv"], example.output)
