"""Nothing more is run on a change once a cheap gate has failed it."""

import pytest

FAILS = "! cat bug 2>&-"


def attempt(repo, *gates):
    """Return the gates and checks that ran on a change which adds the file `bug`, and why it was rejected."""
    repo.configure(gates=[{"name": name, "run": run} for name, run in gates], limits={"attempts": 1})
    repo.items(1, R1="- check: true")
    repo.roles("touch bug")
    repo.run("build", code=4)
    ran = [event["name"] for event in repo.events("command_started")]
    return ran[len(gates) :], repo.events("attempt_failed")[0]["reason"]


@pytest.mark.slow
def test_a_linter_that_fails_is_followed_by_no_gate_and_no_check(repo):
    ran, reason = attempt(repo, ("build", "true"), ("lint", FAILS), ("tests", "true"))
    assert ran == ["build", "lint"]
    assert reason.endswith("so the gate `tests` and the item's `check` did not run")


@pytest.mark.slow
def test_after_other_gates_the_rest_run_so_that_the_next_session_learns_of_every_failure(repo):
    ran, reason = attempt(repo, ("unit tests", FAILS), ("lint", "true"))
    assert (ran, "did not run" in reason) == (["unit tests", "unit tests", "lint", "true"], False)


@pytest.mark.slow
def test_a_gate_is_cheap_too_if_the_later_ones_take_far_longer(repo):
    assert attempt(repo, ("smoke", FAILS), ("tests", "sleep 6"))[0] == ["smoke", "smoke"]
