"""`review: true`: a fresh session judges a verified change against its spec."""

from ralphkit.events import CommandFinished
from ralphkit.planning.brief import PROMISE, ends_with_promise
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.signs import signs_over
from ralphkit.prompts.item_brief import Brief
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change
from ralphkit.system.packaged import render_packaged
from ralphkit.text import clip, one_line, printable
from ralphkit.workspace.failure import Failure

_MOST_FINDINGS = 8_000


def review(run: Run, project: Project, item: Item, change: Change, attempt: int) -> Failure | None:
    """Only the promise, from a session that ended in order, is a pass."""
    started, request = run.budget.seconds, render_packaged("briefs/review.md", promise=PROMISE)
    signs = signs_over(project.signs, run.repository.changed_files(change.base, change.tree))
    prompt = Brief(project, item, is_built_in=True).prompt_for_review(request, signs, run.repository.diff(change))
    run.workspace.check_out(change, project.extras)
    ended = run.sessions.run(project, prompt, "review", item.id, attempt)
    findings = clip(printable(ended.result.message).strip(), _MOST_FINDINGS)
    passed = ended.is_whole and ends_with_promise(findings)
    run.emit(CommandFinished("review", item.id, passed, round(run.budget.seconds - started, 3)))
    if passed:
        return None
    if ending := ended.result.mishap:
        return Failure("review", f"the review gave no verdict, as its session {one_line(ending, 200)}", findings)
    return Failure(
        "review", "the review did not pass the change" if findings else "the review gave no verdict", findings
    )
