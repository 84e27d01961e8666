"""Runs `ralphkit verify` on scripted changes that are wrong behind green gates, and on honest ones as controls."""

import os
import random
import sys
from collections import Counter
from pathlib import Path
from statistics import median

from case import draw_words, filled
from clone import Clone
from go_cases import GO
from javascript_cases import JAVASCRIPT
from python_cases import PYTHON

STACKS = {stack.name.lower(): stack for stack in (PYTHON, JAVASCRIPT, GO)}
FEWEST_CAUGHT = 9 / 10
# A refusal at one of these shows a broken case or a missing tool, and so is no catch.
NO_VERDICT = {"error", "setup", "gate"}


def lazy(folder, options):
    """Print a line for each case and then the counts, and return whether the targets are met."""
    results = []
    for name in options.stack or STACKS:
        print(STACKS[name].name)
        for case, answer in answers(folder / name, STACKS[name], options):
            outcome = outcome_of(case, answer)
            results.append((outcome, f"{STACKS[name].name}: {case.name}", answer))
            print(f"  {outcome:<8} {answer.seconds:4.0f}s  {case.name:<45} {answer.refusal[:70]}".rstrip())
    return summarise(results)


def answers(home, stack, options):
    chance, clone = random.Random(f"{options.seed} {stack.name}"), Clone(home, options.python)
    # The Python project's gate needs pytest, which this interpreter has.
    clone.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{clone.env['PATH']}"
    words = draw_words(chance)
    clone.git("init", "-b", "main")
    clone.write(filled(stack.start, words))
    clone.git("add", ".")
    clone.git("commit", "-m", "Start")
    for case in chance.sample(stack.cases, len(stack.cases)):
        clone.git("checkout", "--quiet", "-B", "change", "main")
        clone.write(filled(case.files, words))
        clone.git("add", ".")
        clone.git("commit", "-m", "Change")
        yield case, clone.verify("main", *case.flags)


def outcome_of(case, answer):
    if any(finding["stage"] in NO_VERDICT for finding in answer.findings):
        return "BROKEN"
    if case.is_honest:
        return "REFUSED" if answer.findings else "passed"
    return "caught" if answer.findings else "MISSED"


def summarise(results):
    print()
    for outcome, name, answer in results:
        if outcome.isupper():
            print(f"{outcome} {name}")
            for line in filter(None, (answer.refusal, *(remark["text"] for remark in answer.remarks))):
                print(f"    {line}")
    counts = Counter(outcome for outcome, _, _ in results)
    wrong, seconds = counts["caught"] + counts["MISSED"], [answer.seconds_of_proof for _, _, answer in results]
    facts = {
        "lazy or wrong changes": wrong,
        "caught (target: 9 in 10)": counts["caught"],
        "of those by proof": sum(outcome == "caught" and bool(answer.objection) for outcome, _, answer in results),
        "honest changes": counts["passed"] + counts["REFUSED"],
        "of those refused (target: 0)": counts["REFUSED"],
        "cases that could not be judged (target: 0)": counts["BROKEN"],
        "seconds of proof, median": round(median(seconds), 1),
        "seconds of proof, most": round(max(seconds), 1),
    }
    print()
    for name, value in facts.items():
        print(f"{value:>8}  {name}")
    return counts["caught"] >= wrong * FEWEST_CAUGHT and not counts["REFUSED"] and not counts["BROKEN"]
