"""Tests the ratchet's rules on results that are written out, with no test runner."""

import pytest

from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.trees import Edit
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.gates.judging_files import JudgingFiles
from ralphkit.verify.gates.ratchet import Ratchet, lost_gains
from ralphkit.verify.reports.cases import Case, CaseOutcome
from ralphkit.workspace.failure import Failure

GATE = Gate("./check.sh", "tests")
OUTCOMES = {"+": CaseOutcome.PASSED, "-": CaseOutcome.FAILED, "~": CaseOutcome.SKIPPED, "?": CaseOutcome.UNCOLLECTED}


def run(results):
    """Return a gate's run from words such as `+a1 -a2 ~b1 ?c`: passed, failed, skipped and not collected.

    A test's letter names its file. `!` is an exit code that no test explains, and `!` alone is a run with no report.
    """
    words = [word for word in results.split() if word != "!"]
    cases = tuple(Case(word[1:], OUTCOMES[word[0]], f"test_{word[1]}.py") for word in words)
    is_red = "!" in results or any(case.is_failing for case in cases)
    return GateRun(GATE, Failure("gate", "it exited with 1") if is_red else None, cases or None)


@pytest.fixture
def ratchet(tmp_path):
    """Return a function that makes the ratchet for a change which alters these files, under these grants."""

    def make(before, altered=(), rewrites=(), added=("test_a.py", "test_b.py", "test_c.py")):
        edits = [
            *(Edit(path, path, None, "new") for path in added),
            *(Edit(path, path, "old", "new") for path in altered),
        ]
        # With no base commit, git is never asked, and the only known files are those in `edits`.
        return Ratchet(
            run(before) if before else None, JudgingFiles(Repository(tmp_path), Settings(), GATE, "", edits, rewrites)
        )

    return make


def summary(failure):
    return failure and f"{failure.stage}: {failure.reason.removeprefix('the gate `tests` ')}"


A = ["test_a.py"]
ON_THE_CHANGE = {
    "all still pass": ("+a1", "+a1 +a2", {}, None),
    "a test breaks": ("+a1 +a2", "+a1 -a2", {}, "gate: fails a2"),
    "a new test fails": ("+a1", "+a1 -a2", {}, "gate: fails a2"),
    "an old failure stays": ("+a1 -a2", "+a1 -a2", {}, None),
    "one failure is traded for another": ("+a1 -a2", "-a1 +a2", {}, "gate: fails a1"),
    "a passing test is skipped": ("+a1 +a2", "+a1 ~a2", {}, "ratchet: now skips a2"),
    "a failing test is skipped": ("+a1 -a2", "+a1 ~a2 +a3", {"altered": A}, "ratchet: now skips a2"),
    "a skipped test stays skipped": ("+a1 ~a2", "+a1 ~a2", {}, None),
    "a first report skips everything": ("", "~a1", {}, "ratchet: skips every test"),
    "a first report passes": ("", "+a1 ~a2", {}, None),
    "a test vanishes": ("+a1 +a2", "+a1", {"altered": A}, "old_tests: no longer runs a2"),
    "a failing test vanishes": ("-a1 +a2", "+a2", {}, "old_tests: no longer runs a1"),
    "a test is renamed": ("+a1", "+a2", {"altered": A}, None),
    "a test vanishes behind one in a new file": ("+a1", "+a2", {}, "old_tests: no longer runs a1"),
    "an id changes with no test file changed": ("+a1 +a2", "+a1 +b1", {"added": ()}, None),
    "two tests become one": ("+a1 +a2 -b1", "+a3 +b1", {"added": ()}, "old_tests: no longer runs a1, a2"),
    "a failing test is traded for one elsewhere": ("-a1", "+b1", {"added": ()}, "old_tests: no longer runs a1"),
    "one of two tests with one name vanishes": ("+a1 +a1", "+a1", {}, "old_tests: no longer runs a1"),
    "the exit code is red over a clean report": ("+a1", "+a1 !", {}, "gate: it exited with 1"),
    "the report is gone": ("+a1", "!", {}, "gate: it exited with 1"),
    "a file can be collected at last": ("+a1 ?b", "+a1 +b1 -b2", {}, None),
    "a new test fails in another file meanwhile": ("+a1 ?b", "+a1 +b1 -a2", {}, "gate: fails a2"),
    "a file that stopped all tests is mended": ("?b", "+b1 -a1", {}, None),
    "a file that could not be collected is dropped": ("+a1 ?b", "+a1 +a2", {}, "old_tests: no longer tries b"),
    "a granted test vanishes": ("+a1 +b1", "+b1", {"altered": A, "rewrites": A}, None),
    "a granted test fails": ("+a1 +b1", "-a1 +b1", {"altered": A, "rewrites": A}, "gate: fails a1"),
    "a grant is for another file": ("+a1 +b1", "+a1 ~b1", {"altered": A, "rewrites": A}, "ratchet: now skips b1"),
}


@pytest.mark.parametrize(("before", "after", "change", "expected"), ON_THE_CHANGE.values(), ids=ON_THE_CHANGE)
def test_a_change_is_held_to_what_the_tests_did_before(ratchet, before, after, change, expected):
    assert summary(ratchet(before, **change).against_change(run(after))) == expected


# Each has the results before the change, with it, and with it under the old test files.
ON_THE_OLD_TESTS = {
    "they still pass": ("+a1", "+a2", "+a1", A, None),
    "a passing test was gutted": ("+a1", "+a1", "-a1", A, "gate: fails a1"),
    "a failing test was gutted": ("-a1", "+a1", "-a1", A, "gate: fails a1"),
    "a failing test fails in both forms": ("-a1 +a2", "-a1 +a2", "-a1 +a2", A, None),
    "an old test no longer runs": ("+a1 +a2", "+a1 +a2", "+a1", A, "gate: does not run a2"),
    "a strict expected failure is mended": ("~a1", "+a1", "-a1", A, None),
    "only coverage is lower": ("+a1", "+a1 +a2", "+a1 !", A, None),
    "the gate's own script was weakened": ("+a1", "+a1", "+a1 !", ["check.sh"], "gate: it exited with 1"),
    "there is no report": ("+a1", "+a1", "!", A, "gate: it exited with 1"),
}


@pytest.mark.parametrize(
    ("before", "after", "old", "altered", "expected"), ON_THE_OLD_TESTS.values(), ids=ON_THE_OLD_TESTS
)
def test_the_old_tests_must_pass_on_the_new_code(ratchet, before, after, old, altered, expected):
    assert summary(ratchet(before, altered).against_old_tests(run(old), run(after))) == expected


def test_gains_and_vanished_tests_are_counted(ratchet):
    held, after = ratchet("+a1 -a2 -a3"), run("+a2 +a3 +a4")
    assert (held.gained(after), held.vanished(after)) == (2, ["a1"])


def test_a_batch_may_not_lose_what_one_of_its_changes_gained():
    before, alone, together = ({GATE: run(each)} for each in ("+a1 -a2", "+a1 +a2 +a3", "-a1 -a2 +a3"))
    assert list(lost_gains(before, alone, together)) == ["a2"]
