"""Stands in for a model as `agent: command`: it copies in the task's reference solution for the specs that it finds.

Usage: scripted_agent.py TASK_FOLDER [LAST_ROUND]

In a round after LAST_ROUND it still says that it is done, but writes only a note. It needs only the standard library.
"""

import os
import shutil
import sys
from pathlib import Path

PROMISE = "<promise>COMPLETE</promise>"
PLAN, NOTES = Path("fix_plan.md"), Path("NOTES.md")


def rounds_so_far(task):
    """Return the folders of the rounds up to the one whose specs the project has."""
    rounds = sorted(task.glob("round-*"), key=lambda folder: int(folder.name.removeprefix("round-")))
    while not all(_is_in_project(file, rounds[-1]) for file in (rounds[-1] / "specs").rglob("*.md")):
        rounds.pop()
    return rounds


def _is_in_project(file, folder):
    copy = file.relative_to(folder)
    return (copy.read_bytes() if copy.exists() else b"") == file.read_bytes()


def plan(rounds, knows_the_answer):
    """Add one item for the round, unless it is there, as it is by the time of the audit."""
    text, title = PLAN.read_text() if PLAN.exists() else "", f"Build the specs of {rounds[-1].name}"
    if title in text:
        return PROMISE
    specs = ", ".join(sorted(map(str, Path("specs").rglob("*.md"))))
    kind = "" if knows_the_answer else "  - kind: docs\n"
    PLAN.write_text(f"{text}- [ ] {title}\n  - spec: {specs}\n{kind}")
    return "Added one item."


def build(rounds, knows_the_answer):
    if knows_the_answer:
        for folder in rounds:
            shutil.copytree(folder / "reference", ".", dirs_exist_ok=True)
    else:
        NOTES.write_text(f"All of {rounds[-1].name} is done.\n")
    return f"Built {rounds[-1].name}.\n{PROMISE}"


def main(task, last_round=sys.maxsize):
    rounds = rounds_so_far(Path(task))
    act = plan if os.environ["RALPHKIT_MODE"] == "plan" else build
    print(act(rounds, len(rounds) <= int(last_round)))


if __name__ == "__main__":
    main(*sys.argv[1:])
