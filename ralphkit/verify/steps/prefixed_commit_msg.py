"""Runs the user's commit-msg hook for `loop`, and puts `chore: ` before a message that the hook rejects."""

from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Step
from ralphkit.verify.steps.pre_commit import STAGE
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    if context.paths and context.commands.commit_msg(context.commit_message):
        context.commit_message = f"chore: {context.commit_message}"
        if failure := context.commands.commit_msg(context.commit_message):
            yield failure


STEP = Step(_run, STAGE)
