"""Fails the work of a session that crashed or was cut short, since half of an item can pass the gates."""

from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure, FailureKind

# Time may have run out twice on work that was making progress, so a repeat is no reason to throw that work away.
STAGE = Stage("session", label="cut short", leaves_a_whole_change=False, repeat_is_a_dead_end=False)


def _run(context: Context) -> Iterator[Failure]:
    if context.session and (result := context.session.result).unfinished:
        yield STAGE.failure(f"the session {result.unfinished}", kind=FailureKind.TIMEOUT if result.timed_out else None)


STEP = Step(_run, STAGE, runs_on_landing=False)
