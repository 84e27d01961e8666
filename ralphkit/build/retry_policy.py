"""Decides what becomes of an item after each setback. These are pure functions of its progress."""

from dataclasses import dataclass
from enum import Enum, auto

from msgspec.structs import replace

from ralphkit.run.progress import Appeal, Progress
from ralphkit.verify.steps import review, stage_named
from ralphkit.workspace.failure import Failure


class Action(Enum):
    APPEAL = auto()
    VERIFY_KEPT_CHANGE = auto()
    BLOCK = auto()
    ATTEMPT = auto()


@dataclass(frozen=True)
class Setback:
    """Describes a change that has failed."""

    failure: Failure
    # The change is kept under this ref.
    ref: str | None = None
    # This is false when a kept change was only verified again.
    had_a_session: bool = True
    # The change passed alone, and failed on top of another job's.
    has_clashed: bool = False
    # These two are as in `Outcome`: the session's last message, and whether it ticked a box in the plan.
    said: str = ""
    ticked_itself: bool = False


def next_action(progress: Progress, most_attempts: int, has_change_to_verify: bool) -> Action:
    if progress.appeal == Appeal.DUE:
        return Action.APPEAL
    if has_change_to_verify:
        return Action.VERIFY_KEPT_CHANGE
    if progress.failure and progress.attempts >= most_attempts + progress.extra_attempts:
        return Action.BLOCK
    return Action.ATTEMPT


def after_failure(progress: Progress, setback: Setback, most_attempts: int) -> Progress:
    """Count the attempt, and decide whether the next starts afresh and whether an appeal comes first.

    Only a session costs an attempt. A clash with another job is free, unless it repeats the last failure.
    """
    stage = stage_named(setback.failure.stage)
    is_repeat = progress.failure is not None and setback.failure.repeats(progress.failure)
    counts = setback.had_a_session and (is_repeat or not setback.has_clashed)
    attempts = progress.attempts + counts
    calls_for_appeal = stage.is_appealed_at_once or attempts >= most_attempts
    return replace(
        progress,
        attempts=attempts,
        failure=setback.failure,
        said=setback.said or progress.said,
        ticked_itself=setback.ticked_itself or progress.ticked_itself,
        ref=setback.ref,
        conflicts=progress.conflicts.settled if stage.leaves_a_whole_change else progress.conflicts,
        verify_as=None,
        reviewed_as=None,
        is_stuck=counts and is_repeat and stage.repeat_is_a_dead_end,
        appeal=Appeal.DUE if calls_for_appeal and progress.appeal == Appeal.OPEN else progress.appeal,
    )


def after_interruption(progress: Progress, ref: str | None) -> Progress:
    """Have the next session go on from the work so far, at the cost of no attempt."""
    return replace(progress, ref=ref, verify_as=None, is_stuck=False)


def after_outdated(progress: Progress, needs_a_session: bool) -> Progress:
    """Keep a change that the project has moved on from, at the cost of no attempt. It has mended any failure."""
    return replace(progress, verify_as=None if needs_a_session else progress.verify_as, is_stuck=False, failure=None)


def after_sending_back(progress: Progress, hint: str, most_attempts: int) -> Progress:
    """Have one more session go on from a change that a person has sent back, even if no attempt was left."""
    return replace(
        progress,
        failure=review.STAGE.failure("the person who is watching sent it back, with the words above"),
        verify_as=None,
        is_stuck=False,
        extra_attempts=max(progress.extra_attempts, progress.attempts + 1 - most_attempts),
        hints=(*progress.hints, hint),
    )


def after_amendment(
    progress: Progress, wording: str, asked_for: str, has_new_grant: bool, most_attempts: int
) -> Progress:
    """Have the failed change verified again against the item as an appeal has edited it.

    `has_new_grant` says that the item's `rewrites` or `kind` has changed. The item then gets at least one more
    attempt, so that a session can use the grant.
    """
    is_worth_verifying = progress.failure and stage_named(progress.failure.stage).leaves_a_whole_change
    return replace(
        progress,
        wording=wording,
        verify_as=asked_for if is_worth_verifying else None,
        is_stuck=False,
        extra_attempts=1 if has_new_grant and progress.attempts >= most_attempts else progress.extra_attempts,
    )
