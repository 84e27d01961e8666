"""Runs `ralphkit verify` on the commits of public repositories, to count how often honest work is called unproven."""

import re
from collections import Counter
from itertools import islice
from statistics import median

import msgspec
from clone import Clone

RULE = """\
The newest {count} commits of each repository that have one parent, add or edit a test, and change product source.
A test is any file under test/, tests/ or __tests__/, or one named like test_a.py, a_test.go or a.spec.js.
Product source is any other Python, JavaScript, TypeScript or Go file, but for docs, examples, benchmarks, scripts,
setup.py, type declarations and settings. Each commit is granted --rewrites for the old tests that it changes."""
# These are not ralphkit's own patterns, so that a file which it mistakes does not drop out of the sample.
TEST = re.compile(r"(^|/)(tests?|__tests__)/|(^|/)test_[^/]*\.py$|_test\.(go|py)$|\.(test|spec)\.[cm]?[jt]s$")
CODE = re.compile(r"\.(py|[cm]?[jt]s|go)$")
NO_PRODUCT = re.compile(r"(^|/)(docs?|examples?|bench\w*|scripts)/|(^|/)(setup\.py$|\.)|\.(d|config)\.[cm]?[jt]s$")
FEWEST_COMMITS, MOST_UNPROVEN = 60, 1 / 20


def commits(folder, options):
    """Print a line for each commit and then the counts, and return whether the target is met."""
    print(RULE.format(count=options.count))
    results = []
    for number, source in enumerate(options.folders):
        clone = Clone(folder / str(number), options.python)
        clone.git("clone", "--quiet", "--shared", str(source.resolve()), ".")
        settings = settings_for(clone, source)
        print(f"\n{source.resolve().name}")
        for commit, tests in list(islice(candidates(clone), options.count)):
            answer = verify(clone, commit, tests, settings)
            outcome, why = outcome_of(answer)
            results.append((outcome, commit.startswith(tuple(options.chore)), answer))
            title = clone.git("show", "--no-patch", "--format=%h %cs %s", commit)
            print(f"  {outcome:<9} {answer.seconds:4.0f}s  {title[:100]}")
            for line in filter(None, (why, *answer.remarks_of("survivor"))):
                print(f"{'':19}{line}")
    return summarise(results)


def settings_for(clone, source):
    """Return the clone's own settings, or else init's with only the tests, since today's linters fail old commits."""
    if (own := source / "ralphkit.yaml").exists():
        return own.read_text()
    clone.init()
    settings = msgspec.yaml.decode((clone.root / "ralphkit.yaml").read_text())
    gates = [gate for gate in settings["gates"] if gate["name"] == "tests"]
    return msgspec.yaml.encode({**settings, "gates": gates, "fix": []}).decode()


def candidates(clone):
    """Yield each commit that meets the rule, newest first, with the tests that it changes or removes."""
    for commit in clone.git("rev-list", "--min-parents=1", "--max-parents=1", "origin/HEAD").split():
        lines = clone.git("diff", "--name-status", "--no-renames", f"{commit}^", commit).splitlines()
        files = {path: status for status, path in (line.split("\t") for line in lines)}
        tests = {path: status for path, status in files.items() if TEST.search(path)}
        has_source = any(CODE.search(path) and not NO_PRODUCT.search(path) for path in files.keys() - tests.keys())
        if has_source and set(tests.values()) - {"D"}:
            yield commit, [path for path, status in tests.items() if status != "A"]


def verify(clone, commit, tests, settings):
    clone.git("checkout", "--quiet", "--force", "--detach", commit)
    clone.git("clean", "-fdxq")
    # Ignored, the settings are no part of the change.
    clone.write({".git/info/exclude": "/ralphkit.yaml\n", "ralphkit.yaml": settings})
    return clone.verify(f"{commit}^", *(f"--rewrites={path}" for path in tests))


def outcome_of(answer):
    doubt = "; ".join(answer.remarks_of("unchecked"))
    if not answer.has_reached_proof:
        return "no proof", answer.refusal or doubt or "It saw no code to prove."
    if answer.objection:
        return "unproven", answer.objection
    if doubt:
        return "unchecked", doubt
    return "proved", "" if answer.has_tried_mutants else "No mutant could be tried."


def summarise(results):
    counts = Counter(outcome for outcome, _, _ in results)
    reached = [answer for _, _, answer in results if answer.has_reached_proof]
    proved = [answer for outcome, _, answer in results if outcome == "proved"]
    judged = [outcome for outcome, is_a_chore, answer in results if answer.has_reached_proof and not is_a_chore]
    survivors = [len(answer.remarks_of("survivor")) for answer in proved]
    facts = {
        "commits picked": len(results),
        "never reached proof": counts["no proof"],
        f"reached proof (target: at least {FEWEST_COMMITS})": len(reached),
        "unchecked, since time ran out or no mutant of a new file died": counts["unchecked"],
        "proved": len(proved),
        "proved, though no mutant could be tried": sum(not answer.has_tried_mutants for answer in proved),
        "proved, with survivors": sum(map(bool, survivors)),
        "survivors in those": sum(survivors),
        "unproven": counts["unproven"],
        "fixes and features, which are all that reached proof but those named with --chore": len(judged),
        "of those unproven (target: at most 1 in 20)": judged.count("unproven"),
    }
    if reached:
        facts["seconds of verify, median"] = round(median(answer.seconds for answer in reached), 1)
        facts["seconds of proof in that, median"] = round(median(answer.seconds_of_proof for answer in reached), 1)
        facts["seconds of proof, most"] = round(max(answer.seconds_of_proof for answer in reached), 1)
    print()
    for name, value in facts.items():
        print(f"{value:>8}  {name}")
    return len(reached) >= FEWEST_COMMITS and judged.count("unproven") <= len(judged) * MOST_UNPROVEN
