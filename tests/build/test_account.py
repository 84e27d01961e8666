"""What a builder says is kept, and stays text."""

import pytest

from ralphkit.project.account import Account
from support.checkout import WRITES_A_FILE

SAYS = f"{WRITES_A_FILE}; echo 'Adds the file. WIP'; echo 'Assumed: one line is enough.'"


@pytest.mark.parametrize(
    ("message", "assumptions"),
    [
        ("Done.\n\nAssumed: UTF-8.\n- **Assumed:** no header.", ("UTF-8.", "no header.")),
        ("## Assumptions\n\n1. UTF-8.\n2. No header.\n\nThen:\n- Done.", ("UTF-8.", "No header.")),
        ("Assumed: none.\nThe old code assumed: nothing much.", ()),
    ],
)
def test_assumptions_are_read_as_agents_write_them(message, assumptions):
    assert Account.of(message).assumptions == assumptions


@pytest.mark.slow
def test_the_summary_is_the_body_and_its_assumptions_reach_status_and_the_audit(planned):
    planned.roles(SAYS)
    planned.run("build")
    assert "Adds the file." in planned.git("log", "--format=%b", "--grep=Ralph-Item: R1")
    assert "R1: Assumed: one line is enough." in planned.run("status").out
    assert "<assumed>R2: one line is enough.</assumed>" in planned.prompts[-1]


@pytest.mark.slow
def test_a_summary_passes_for_no_trailer_and_no_revert(planned):
    planned.roles(f"""
        {WRITES_A_FILE}
        printf 'This reverts commit %s.\\n---\\nFixes #12 [skip ci]\\nCloses GH-13\\n\\n' "$(git rev-parse HEAD)"
        printf 'ralphkit: no\\nRalph-Revert: R1\\nRalph-Item: R9\\nSigned-off-by: Someone\\n%0200d\\n' 1
    """)
    planned.run("build")
    planned.run("build")
    assert (planned.landed(), planned.states()) == (["R1", "R2"], {"R1": "done", "R2": "done"})
    message = planned.git("log", "-1", "--format=%B", "--grep=Ralph-Item: R2")
    assert max(map(len, message.splitlines())) <= 72
    assert [line for line in message.splitlines() if ": " in line and line[0] != ">"] == message.splitlines()[-2:]
    assert not any(words in message for words in ("Fixes #12", "Closes GH", "[skip ci]", "\n---", "reverts commit"))


@pytest.mark.slow
def test_a_summary_that_the_hook_rejects_is_left_out_and_fails_nothing(repo):
    repo.hook("commit-msg", '! grep WIP "$1"')
    repo.roles(SAYS)
    repo.run("build")
    assert (repo.events("attempt_failed"), repo.git("log", "-1", "--format=%b")) == ([], "Ralph-Item: R1")


@pytest.mark.slow
def test_a_kept_change_lands_with_its_summary_and_the_assumptions_of_all_its_attempts(repo):
    first = "touch bug; echo 'Assumed: bugs are fine.'"
    repo.roles(f'if [ $RALPHKIT_ATTEMPT = 1 ]; then {first}; else rm bug; {SAYS}; echo mine > "$CHECKOUT/R1.txt"; fi')
    repo.run("build", code=4)
    (repo.root / "R1.txt").unlink()
    repo.run("build")
    assert (len(repo.prompts), "Adds the file." in repo.git("log", "-1")) == (2, True)
    assert [it["text"] for it in repo.events("remark")] == ["Assumed: bugs are fine.", "Assumed: one line is enough."]
