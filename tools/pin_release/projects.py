"""Has the release leave three projects unfinished, which between them hold every kind of file that it stores."""

import os
import shutil
from pathlib import Path

from release.tours import with_plugin

INPUTS = Path(__file__).parent / "inputs"
SETTINGS = """\
agent: command
command: bash agent.sh
replay: turns.yaml
sandbox: none
gates: "! grep -rs BUG lib"
models: {oracle: wise}
"""
USUAL_LIMITS = "limits: {attempts: 5}\n"


def spec(*words):
    return "".join(f"# {word.title()}\n\nRule {word}.\n\n" for word in words)


def half_built(checkout, pinned):
    """R1 is built and pruned, R2 and R3 have landed, R4 is blocked, R5 and R6 have failed, and R7 waits to land.

    No `command` agent runs here, since one session of unknown cost makes the total unknown.
    """
    env = with_plugin(pinned / "plugin", checkout)

    def priced(*args, **options):
        checkout.run(*args, "--agent", "priced", env=env, **options)

    sign = "Keep it short. See `lib/gone.txt`.\n"
    _begin(
        checkout, {"specs/app.md": spec("one"), "lib/AGENT.md": sign, "turns.yaml": (INPUTS / "turns.yaml").read_text()}
    )
    checkout.run("build", "--agent", "replay")
    checkout.run("plan", "--prune")

    checkout.commit({"specs/app.md": spec("one", "two", "three", "four")})
    checkout.git("tag", "recording-began")
    priced("build", "--jobs", "2", "--record", str(pinned / "recording.yaml"), code=4)
    checkout.git("tag", "recording-ended")

    checkout.commit({"specs/more.md": spec("five", "six", "seven")})
    priced("plan", "--changed")
    checkout.run("hint", "A hint that was taken.")
    priced("build", "--item", "R5", "-n", "1", code=3)
    priced("build", "--item", "R6", "-n", "3", code=3)
    priced("build", "--item", "R7", "--step", stdin="q\n", code=3)
    checkout.run("hint", "--item", "R5", "A hint that waits.")
    priced("spec", "add statistics", stdin="Count visits.\nquit\n", code=4)


def half_planned(checkout, pinned):
    """The specs take two sessions to plan, and the second has failed."""
    specs = {f"specs/{word}.md": spec(word) + "Filler. " * 400 + "\n" for word in "ab"}
    _begin(checkout, {**specs, "ralphkit.yaml": SETTINGS + "limits: {prompt: 2500}\n"})
    checkout.run("plan", env={"FAILS_AT": "b"}, code=1)
    assert (checkout.root / ".ralphkit/planning.json").exists()


def half_landed(checkout, pinned):
    """The run was killed when git had written R1's tick and a start of its code, and had not moved the branch."""
    _begin(checkout, {"specs/app.md": spec("one"), "fix_plan.md": "- [ ] R1: Build one\n"})
    git = checkout.root.parent / "bin/git"
    git.parent.mkdir()
    git.write_text(f"""#!/bin/bash
        git={shutil.which("git")} new=${{@: -1}}
        [[ " $* " = *" merge "* ]] && $git cat-file -e $new:lib/R1.txt || exec $git "$@"
        $git show $new:fix_plan.md > fix_plan.md; mkdir -p lib; printf Code > lib/R1.txt; kill -9 $PPID
    """)
    git.chmod(0o755)
    checkout.run("build", env={"PATH": f"{git.parent}{os.pathsep}{os.environ['PATH']}"}, code=-9)
    assert (checkout.root / ".ralphkit/moving.json").exists()


def _begin(checkout, files):
    checkout.git("init", "--quiet", "--initial-branch=main")
    checkout.commit({"ralphkit.yaml": SETTINGS + USUAL_LIMITS, "agent.sh": (INPUTS / "agent.sh").read_text(), **files})


PROJECTS = {"half-built": half_built, "half-planned": half_planned, "half-landed": half_landed}
