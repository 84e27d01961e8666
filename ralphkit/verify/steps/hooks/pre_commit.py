"""Runs the user's pre-commit hook, and adds what it reformats to the change."""

from collections.abc import Iterator

from ralphkit.errors import NeedsPerson
from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure, FailureKind

STAGE = Stage("hook")
HOOK_REMEDY = (
    "Have `setup`, `copy` or `sandbox.read` in ralphkit.yaml bring what it needs. A hook has no network, so for the "
    "pre-commit framework add `pre-commit install-hooks` to `setup`."
)
# A hook that reformats a file also fails, so as to have the commit made again.
_MOST_TRIES = 2


def _run(context: Context) -> Iterator[Failure]:
    workspace, failure = context.workspace, None
    for _ in range(_MOST_TRIES if context.commands.has_hook("pre-commit") else 0):
        before, failure = workspace.tree, context.commands.hook("pre-commit")
        if (tree := workspace.snapshot_of_known_files()) == before:
            break
        context.take_in(tree)
    if failure and failure.kind == FailureKind.INFRASTRUCTURE and not context.is_lenient:  # No agent can mend that.
        raise NeedsPerson(f"Your pre-commit hook cannot run in the workspace:\n\n{failure.detail}\n\n{HOOK_REMEDY}")
    if failure:
        yield failure


STEP = Step(_run, STAGE)
