"""Fails a change that is empty. It is checked twice, since formatters and hooks can undo all of a change."""

from collections.abc import Iterator
from posixpath import basename

from ralphkit.project.signs import is_sign
from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage("no_change", label="no change", is_appealed_at_once=True, leaves_a_whole_change=False)


def _run(context: Context) -> Iterator[Failure]:
    paths, item_text = context.paths_besides_plan, "".join(item.to_markdown() for item in context.items).lower()
    # A note in a sign is no progress either, unless the item is about that sign.
    if all(is_sign(path) and basename(path).lower() not in item_text for path in paths):
        # Often the agent has asked a question, so its last words are the detail.
        said = context.session.last_words if context.session else ""
        yield STAGE.failure("the session changed nothing" + (" but signs" if paths else ""), said)


STEP = Step(_run, STAGE, overrides_others=True)
