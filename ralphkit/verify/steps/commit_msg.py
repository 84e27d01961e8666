"""Runs the user's commit-msg hook on the message that each item would be committed with."""

from collections.abc import Iterator

from ralphkit.errors import NeedsPerson
from ralphkit.project.trailers import commit_message
from ralphkit.verify.context import Context
from ralphkit.verify.step import Step
from ralphkit.verify.steps.pre_commit import STAGE
from ralphkit.workspace.failure import Failure


def _run(context: Context) -> Iterator[Failure]:
    plan = context.project.plan
    for item in context.items:
        message = commit_message(plan, item)
        if not (failure := context.commands.commit_msg(message)):
            continue
        if not context.commands.commit_msg(f"feat: {message}"):  # The title is at fault, and no agent can mend that.
            raise NeedsPerson(
                f"Your commit-msg hook rejects the title of {item.id}:\n\n{failure.detail}\n\n"
                f"Titles are commit subjects, so give those in {plan.path} a prefix such as `feat: `."
            )
        yield failure


STEP = Step(_run, STAGE)
