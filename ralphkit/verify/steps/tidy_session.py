"""Fails the work of a session that wrote what must never be committed, such as a key or a huge file."""

from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage("refused", label="unfit files", leaves_a_whole_change=False)


def _run(context: Context) -> Iterator[Failure]:
    if context.session and context.session.refusals:
        yield STAGE.failure(f"the session {', and '.join(context.session.refusals)}")


STEP = Step(_run, STAGE, runs_on_landing=False)
