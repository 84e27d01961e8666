"""Runs the user's commit-msg hook for `loop`.

If the hook rejects a message and the settings give subjects no form, `chore: ` is put before it.
"""

from collections.abc import Iterator

from ralphkit.verify.context import Context
from ralphkit.verify.step import Step
from ralphkit.verify.steps.hooks.pre_commit import STAGE
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    failure = context.commands.commit_msg(context.commit_message) if context.paths else None
    if failure and not context.project.settings.commit.subject:
        context.commit_message = f"chore: {context.commit_message}"
        failure = context.commands.commit_msg(context.commit_message)
    if failure:
        yield failure


STEP = Step(_run, STAGE)
