"""Fails a change to specs, settings or other protected files.

An edit to the plan, or to the acceptance tests that the item has to pass, is only taken out.
"""

from collections.abc import Iterator

from ralphkit.system.git.subfolder import is_outside
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.proof.waiting_tests import with_waiting_tests
from ralphkit.verify.protection import forbidden_among, is_shared_lock_file
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage("protected", label="protected file")


def _run(context: Context) -> Iterator[Failure]:
    if forbidden := forbidden_among(context.project, context.paths_besides_plan):
        is_beyond = any(is_outside(path) and not is_shared_lock_file(path) for path in forbidden)
        what = f"what is outside the project, {context.project.subfolder}/" if is_beyond else "what it may not"
        yield STAGE.failure(f"the session changed {what}, which was put back: {listing(forbidden)}")
    else:
        context.take_in(with_waiting_tests(context.repository, context.project, context.items, context.change).tree)


STEP = Step(_run, STAGE)
