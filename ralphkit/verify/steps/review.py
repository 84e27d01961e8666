"""Has a fresh session judge a verified change against its spec, under `review: true`."""

import time
from collections.abc import Iterator

from ralphkit.events import CommandFinished
from ralphkit.prompts.item_brief import Brief
from ralphkit.prompts.promise import PROMISE, ends_with_promise
from ralphkit.system.packaged import render_packaged
from ralphkit.text import one_line, printable
from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.workspace.failure import Failure

STAGE = Stage("review", detail_heading="The gates passed. Mend what the reviewer found:")


def _run(context: Context) -> Iterator[Failure]:
    """Pass the change only if the session finishes and ends with the promise. An empty review fails."""
    assert context.sessions
    project, item, started = context.project, context.items[0], time.monotonic()
    request, diff = render_packaged("briefs/review.md", promise=PROMISE), context.repository.diff(context.change)
    prompt = Brief(project, context.items, is_built_in=True).prompt_for_review(request, context.paths, diff)
    context.workspace.check_out(context.change, project.private_files)
    ended = context.sessions.run(project, prompt, "review", item.id, context.attempt)
    findings = printable(ended.result.message).strip()
    passed = ended.ended_normally and ends_with_promise(findings)
    context.commands.emit(CommandFinished(STAGE.name, item.id, passed, round(time.monotonic() - started, 3)))
    if mishap := ended.result.mishap:
        yield STAGE.failure(f"the review gave no verdict, as its session {one_line(mishap, 200)}", findings)
    elif not passed:
        yield STAGE.failure(
            "the review did not pass the change" if findings else "the review gave no verdict", findings
        )


STEP = Step(_run, STAGE, is_wanted=lambda settings: settings.review)
