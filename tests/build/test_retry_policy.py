import pytest
from msgspec.structs import replace

from ralphkit.build import retry_policy
from ralphkit.build.retry_policy import Action, Setback
from ralphkit.run.progress import Appeal, Progress
from ralphkit.workspace.failure import Failure

LIMIT = 3
FRESH = Progress("one")


def fails(reason="a", stage="gate", detail="", **how):
    return Setback(Failure(stage, reason, detail), **how)


def after(*setbacks, start=FRESH):
    for setback in setbacks:
        start = retry_policy.after_failure(start, setback, LIMIT)
    return start


# Each has its setbacks, and then the attempts spent, whether the next starts from a clean tree, and the next action.
HISTORIES = {
    "nothing yet": ([], 0, False, Action.ATTEMPT),
    "one failure": ([fails()], 1, False, Action.ATTEMPT),
    "two different ones": ([fails("a"), fails("b")], 2, False, Action.ATTEMPT),
    "the same twice": ([fails(), fails()], 2, True, Action.ATTEMPT),
    "the same but for its timing": ([fails(detail="in 0.12s"), fails(detail="in 3.40s")], 2, True, Action.ATTEMPT),
    "out of time twice": ([fails(stage="session")] * 2, 2, False, Action.ATTEMPT),
    "the last attempt": ([fails("a"), fails("b"), fails("c")], 3, False, Action.APPEAL),
    "no change": ([fails(stage="no_change")], 1, False, Action.APPEAL),
    "an old test": ([fails(stage="old_tests")], 1, False, Action.APPEAL),
    "a stage that no step declares": ([fails(stage="ratchet")], 1, False, Action.ATTEMPT),
    "a kept change": ([fails(), fails(had_a_session=False)], 1, False, Action.ATTEMPT),
    "a clash": ([fails(has_clashed=True)], 0, False, Action.ATTEMPT),
    "the same clash twice": ([fails(has_clashed=True)] * 2, 1, True, Action.ATTEMPT),
}


@pytest.mark.parametrize(("setbacks", "attempts", "is_stuck", "action"), HISTORIES.values(), ids=HISTORIES)
def test_what_failures_lead_to(setbacks, attempts, is_stuck, action):
    progress = after(*setbacks)
    next_action = retry_policy.next_action(progress, LIMIT, has_change_to_verify=False)
    assert (progress.attempts, progress.is_stuck, next_action) == (attempts, is_stuck, action)


def test_an_item_has_one_appeal_and_is_then_blocked_unless_a_change_waits_to_be_verified():
    progress = after(*[fails(stage="no_change")] * LIMIT, start=replace(FRESH, appeal=Appeal.SPENT))
    actions = [retry_policy.next_action(progress, LIMIT, waits) for waits in (False, True)]
    assert actions == [Action.BLOCK, Action.VERIFY_KEPT_CHANGE]


def test_a_failure_voids_earlier_passes_and_a_tick_is_never_forgotten():
    passed = replace(FRESH, verify_as="x", reviewed_as="x", ref="old")
    progress = after(fails(said="why", ticked_itself=True), fails("b", ref="new"), start=passed)
    assert (progress.verify_as, progress.reviewed_as, progress.ref) == (None, None, "new")
    assert (progress.said, progress.ticked_itself) == ("why", True)


@pytest.mark.parametrize(
    ("stage", "is_granted", "verify_as", "action"),
    [
        ("gate", False, "asked", Action.BLOCK),
        ("old_tests", True, "asked", Action.ATTEMPT),
        ("no_change", False, None, Action.BLOCK),
        ("session", False, None, Action.BLOCK),
        ("refused", True, None, Action.ATTEMPT),
    ],
)
def test_after_an_appeal_a_whole_change_is_verified_again_and_a_grant_buys_an_attempt(
    stage, is_granted, verify_as, action
):
    spent = replace(after(*[fails(stage=stage)] * LIMIT), appeal=Appeal.SPENT)
    progress = retry_policy.after_amendment(spent, "new words", "asked", is_granted, LIMIT)
    assert (progress.wording, progress.verify_as, progress.is_stuck) == ("new words", verify_as, False)
    assert retry_policy.next_action(progress, LIMIT, has_change_to_verify=False) == action


def test_a_change_that_a_person_sends_back_always_gets_another_session():
    spent = replace(after(*[fails()] * LIMIT), appeal=Appeal.SPENT, verify_as="asked")
    progress = retry_policy.after_sending_back(spent, "Use a set", LIMIT)
    assert (progress.attempts, progress.hints, progress.verify_as) == (LIMIT, ("Use a set",), None)
    assert retry_policy.next_action(progress, LIMIT, has_change_to_verify=False) == Action.ATTEMPT


def test_an_interruption_and_an_outdated_change_cost_no_attempt_and_keep_the_work():
    stuck = replace(after(fails(), fails(ref="kept")), verify_as="asked")
    results = [
        retry_policy.after_interruption(stuck, "half"),
        retry_policy.after_outdated(stuck, needs_a_session=True),
        retry_policy.after_outdated(stuck, needs_a_session=False),
    ]
    assert {(each.attempts, each.is_stuck) for each in results} == {(2, False)}
    assert [(each.ref, each.verify_as) for each in results] == [("half", None), ("kept", None), ("kept", "asked")]
