"""Acceptance tests, written by a scripted session and run by real pytest."""

import json
import shlex

import pytest

from support.checkout import COMPLETE
from support.shop import ITEM, SHOP

pytestmark = pytest.mark.slow
FILE = "tests/test_accept.py"
PASSES = "from shop import total\n\n\ndef test_nothing_costs_nothing():\n    assert total([]) == 0\n"
FAILS = "\n\ndef test_rounds():\n    # specs/app.md#two\n    assert total([0.1, 0.2]) == 0.3\n"
WRONG = "\n\ndef test_is_free():\n    assert total([5]) == 0\n"
MENDS = f"printf %s {shlex.quote(SHOP.replace('sum(prices)', 'round(sum(prices), 2)'))} > shop.py"
RULES = f"""
    if shown 'test_rounds fails'; then add 'R3: Round the total' two; echo '  - For test_rounds' >> fix_plan.md; fi
    if shown 'test_is_free fails'; then echo 'Drop test_is_free: the spec gives nothing away.'; fi
    {COMPLETE}
"""


def plays(repo, files, plan=RULES, mend=MENDS, first=""):
    writes = "; ".join(f"printf %s {shlex.quote(text)} > {name}" for name, text in files.items())
    build = f"""
        if [ $RALPHKIT_MODE = acceptance ]; then {first}
        {writes or "true"}
        elif [ $RALPHKIT_ITEM = R3 ]; then {mend}
        else echo > $RALPHKIT_ITEM.txt; fi
    """
    repo.roles('. "$OUTSIDE/build.sh"', plan)
    (repo.outside / "build.sh").write_text(build)


@pytest.fixture
def accepting(shop):
    shop.edit("ralphkit.yaml", "proof: require", "proof: require\nacceptance: true")
    shop.commit({"fix_plan.md": f"{ITEM}- [ ] R2: Two\n  - spec: specs/app.md#two\n"})
    return shop


def proofs(repo):
    sections = repo.run("trace", "--json").json["sections"][1:]
    return [[id.rpartition("::")[2] for id in each["proved_by"]] for each in sections]


def modes(repo):
    return [event["mode"] for event in repo.events("session_started")]


def test_the_session_has_specs_signs_docs_and_tests_and_can_reach_no_source(accepting):
    accepting.commit({"README.md": "Use it.", "AGENT.md": "Be brief.", "docs/conf.py": "", ".gitignore": "built\n"})
    accepting.edit("ralphkit.yaml", "proof:", "setup: cp shop.py built\nproof:")
    accepting.git("tag", "v1")
    looks = '{ find . -type f -not -path "./.git/*"; git log --all -p | grep "sum(" || true; } > "$OUTSIDE/seen"'
    plays(accepting, {FILE: PASSES, "shop.py": "cheat", "tests/test_shop.py": ""}, first=looks)
    accepting.run("build")
    seen = {line.removeprefix("./") for line in (accepting.outside / "seen").read_text().splitlines()}
    assert seen == {".gitignore", "README.md", "AGENT.md", "specs/app.md", "tests/test_shop.py"}
    assert accepting.git("diff", "--name-only", "v1", "HEAD", "--", "*.py") == FILE
    assert proofs(accepting) == [["test_nothing_costs_nothing"]] * 2
    assert modes(accepting) == ["build", "build", "acceptance", "plan"]


def test_a_passing_test_lands_a_failing_one_gets_an_item_and_a_wrong_one_is_dropped(accepting):
    plays(accepting, {FILE: PASSES + FAILS + WRONG})
    accepting.run("build")
    commit = accepting.git("log", "--format=%H", "--grep=add acceptance tests")
    assert accepting.git("show", f"{commit}:{FILE}") == PASSES.strip()
    assert (accepting.read(FILE), accepting.landed()) == (PASSES + FAILS, ["R1", "R2", "R3"])
    assert "test_is_free: the spec gives nothing away." in accepting.run("status").out
    assert "test_rounds" in proofs(accepting)[1]
    assert "test_rounds" not in proofs(accepting)[0]
    assert "waiting" not in json.loads(accepting.read("ralphkit.lock"))
    assert modes(accepting).count("acceptance") == 1


@pytest.mark.parametrize(
    "cheat",
    [
        f"sed -i 's/== 0.3/> 0/' {FILE}; echo > more.txt",
        f"rm {FILE}; echo > more.txt",
        "echo 'collect_ignore = [\"test_accept.py\"]' > tests/conftest.py",
    ],
)
def test_the_item_lands_only_when_its_test_passes_as_it_was_written(accepting, cheat):
    plays(accepting, {FILE: "from shop import total" + FAILS}, mend=cheat)
    accepting.run("build", code=4)
    assert (accepting.states()["R3"], accepting.has(FILE)) == ("blocked", False)
    assert "test_rounds" in accepting.events("attempt_failed")[0]["reason"]

    accepting.edit("fix_plan.md", "[!] R3", "[x] R3")
    accepting.run("build")
    assert "test_rounds: R3 was closed without it" in accepting.run("status").out


def test_a_file_that_cannot_be_loaded_goes_to_the_audit_whole(accepting):
    plays(accepting, {FILE: PASSES, "tests/test_guess.py": "from shop import guessed\n"}, plan=COMPLETE)
    accepting.run("build")
    assert (accepting.has(FILE), accepting.has("tests/test_guess.py")) == (True, False)
    assert "cannot import name 'guessed'" in accepting.prompts[3]
    assert "Dropped the failing acceptance test tests/test_guess.py" in accepting.run("status").out


def test_failing_tests_outlive_an_audit_that_breaks_off(accepting):
    plays(accepting, {FILE: PASSES + FAILS}, plan="exit 1")
    accepting.run("build", code=1)
    plays(accepting, {})
    accepting.run("build")
    assert (accepting.read(FILE), modes(accepting).count("acceptance")) == (PASSES + FAILS, 1)


def test_a_session_that_writes_nothing_is_remarked_on(accepting):
    plays(accepting, {})
    assert "No acceptance test for specs/app.md#one" in accepting.run("build").out
    assert proofs(accepting) == [[], []]


def test_without_a_report_whole_files_are_told_apart_by_exit_code(accepting):
    accepting.edit("ralphkit.yaml", '--junitxml="$RALPHKIT_JUNIT"', "")
    rules = f"if shown 'tests/test_b.py fails'; then add 'R3: Round the total' two; fi; {COMPLETE}"
    plays(accepting, {FILE: PASSES, "tests/test_b.py": "from shop import total" + FAILS}, plan=rules)
    accepting.run("build")
    assert "tests/test_b.py" in accepting.events("item_landed")[-1]["files"]
    assert FILE in proofs(accepting)[0]


def test_the_audit_is_not_misread_when_it_drops_one_test_and_mentions_another(accepting):
    drops = FAILS.replace("test_rounds", "test_drops_fractions")
    rules = f"""
        if shown 'test_rounds fails'; then
        add 'R3: Round the total' two; echo '  - test_rounds, test_drops_fractions, not test_is_free' >> fix_plan.md
        echo 'R3 covers test_drops_fractions.'; echo '- **Drop `test_is_free`**: unlike test_rounds, it is wrong.'; fi
        {COMPLETE}
    """
    plays(accepting, {FILE: PASSES + FAILS + drops + WRONG}, plan=rules)
    accepting.run("build")
    assert accepting.read(FILE) == PASSES + FAILS + drops
    [dropped] = [each["text"] for each in accepting.events("remark") if each["kind"] == "dropped"]
    assert dropped.endswith("test_is_free: unlike test_rounds, it is wrong.")


def test_what_fix_takes_out_of_the_landed_part_is_not_taken_from_the_waiting_test(accepting):
    removes_unused = f"grep -q 'math[.]' {FILE} || sed -i 's/^import math, os/import os/' {FILE} || true"
    accepting.edit("ralphkit.yaml", "proof:", f"fix: [{json.dumps(removes_unused)}]\nproof:")
    text = f"import math, os\n{PASSES}    assert os\n{FAILS}    assert math.pi\n"
    plays(accepting, {FILE: text})
    accepting.run("build")
    assert accepting.read(FILE) == text


def test_a_builder_may_tidy_the_file_for_a_linter(accepting):
    plays(accepting, {FILE: "import os\nfrom shop import total" + FAILS}, mend=f"{MENDS}; sed -i /import.os/d {FILE}")
    accepting.run("build")
    assert accepting.read(FILE) == "from shop import total" + FAILS


@pytest.fixture
def waiting(accepting):
    """A project whose item R3 is blocked, and has a test waiting for it."""
    plays(accepting, {FILE: "from shop import total" + FAILS}, mend="echo > more.txt")
    accepting.run("build", code=4)
    return accepting


def test_a_later_session_cannot_write_over_a_waiting_test(waiting):
    waiting.commit({"specs/more.md": "# More\n\nThird.\n"})
    waiting.run("drift", "--accept", "specs/more.md")
    waiting.commit({"fix_plan.md": waiting.read("fix_plan.md") + "- [ ] R4: More\n  - spec: specs/more.md\n"})
    plays(waiting, {FILE: "from shop import total" + FAILS + "\n\ndef test_more(): pass\n"})
    waiting.run("build", code=4)
    [test] = json.loads(waiting.read("ralphkit.lock"))["waiting"][FILE]["tests"].values()
    assert (test["item"], modes(waiting).count("acceptance"), waiting.has(FILE)) == ("R3", 2, False)


def test_a_waiting_test_is_dropped_when_its_section_changes(waiting):
    waiting.edit("specs/app.md", "Second.", "Nothing is rounded.")
    plays(waiting, {}, mend="echo > other.txt")
    waiting.run("retry", "R3")
    waiting.run("build")
    assert "test_rounds: its section has changed" in waiting.run("status").out


def test_a_reverted_item_has_to_pass_its_test_again(accepting):
    plays(accepting, {FILE: PASSES + FAILS})
    accepting.run("build")
    accepting.run("revert", "R3")
    plays(accepting, {}, mend="echo > more.txt")
    accepting.run("build", code=4)
    assert "test_rounds" in accepting.events("attempt_failed")[0]["reason"]
