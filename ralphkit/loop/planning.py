"""Regenerating the plan from the specs and the code."""

from ralphkit.errors import InputError, RalphkitError
from ralphkit.events import Emit, Notice, PhaseStarted, Planned
from ralphkit.loop.run import Run, open_run
from ralphkit.loop.sessions import Ended
from ralphkit.loop.steering import despite_edits
from ralphkit.project.brief import PROMISE, planning_prompt
from ralphkit.project.plan import Plan
from ralphkit.project.plan_checks import find_problems
from ralphkit.project.plan_merge import merge_draft, planners_items
from ralphkit.project.project import Project
from ralphkit.project.prompt_parts import Prompt
from ralphkit.project.settings import Overrides
from ralphkit.system.repository import Change, Repository
from ralphkit.system.state import write_atomically
from ralphkit.text import last_line, one_line, plural


def plan(repository: Repository, overrides: Overrides, listener: Emit) -> None:
    with open_run("plan", repository, overrides, listener, check_plannable) as run:
        regenerate_plan(run)
        result = run.steering.project.plan
        run.closing_words = (
            f"Read {result.path}, then run `ralphkit build`." if result.counts.open else "There is nothing to build."
        )


def check_plannable(project: Project) -> None:
    if not project.specs.files:
        folder = project.specs.folder
        raise InputError(f"{folder}/", None, f"there are no specs. Write what you want built in {folder}/TOPIC.md.")
    # The planner is about to see to its own items.
    its_own = {each.id for item in planners_items(project.plan, project.lock) for each in item.walk()}
    for problem in find_problems(project.plan, project.specs, (i for i in project.plan.items if i.id not in its_own)):
        raise problem
    prompt_to_plan(project, [])


def prompt_to_plan(project: Project, problems: list[str]) -> Prompt:
    return planning_prompt(project, planners_items(project.plan, project.lock), problems)


def regenerate_plan(run: Run) -> None:
    project = run.steering.sync(check_plannable)
    run.emit(PhaseStarted(f"Planning from {plural(len(project.specs.files), 'spec')}"))
    base, draft = run.steering.head, project.plan
    problems: list[str] = []
    for attempt in range(1, project.settings.limits.attempts + 1):
        run.workspace.check_out(Change(base, base), project.extras)
        write_atomically(run.workspace.path / draft.path, draft.text)
        ended = run.sessions.run(project, prompt_to_plan(project, problems), "plan", attempt=attempt)
        draft = ended.plan
        _require_an_answer(project.plan, ended)
        if not (problems := _adopt(run, project.plan, draft)):
            return
        run.emit(Notice(f"The planner's draft has {plural(len(problems), 'fault')}. The first: {problems[0]}"))
    raise RalphkitError(
        f"The planner did not mend its draft, so {draft.path} is as it was. Run `ralphkit plan` again.\n{problems[0]}"
    )


def _require_an_answer(shown: Plan, ended: Ended) -> None:
    said = ended.result.message
    as_it_was = [item.to_markdown() for item in ended.plan.roots] == [item.to_markdown() for item in shown.roots]
    if ended.result.cut_short:
        cause = f"The planning session {ended.result.cut_short}"
    elif (as_it_was or not ended.plan.items) and last_line(said) != PROMISE:
        cause = "The planner wrote no items and did not say that the plan is complete"
    else:
        return
    quote = f"\nIt said: {one_line(said, 500)}" if said.strip() else ""
    raise RalphkitError(f"{cause}, so {shown.path} is as it was. Run `ralphkit plan` again.{quote}")


def _adopt(run: Run, shown: Plan, draft: Plan) -> list[str]:
    """Commit the draft, merged with the plan as it is now, or return what is wrong with it."""

    def merge_and_commit() -> list[str]:
        project = run.steering.sync()
        old = project.plan
        merged = merge_draft(shown, draft, old, project.lock)
        new = merged.plan
        written = [each for id in merged.written for each in new.by_id[id].walk()]
        # Line numbers of the merged plan would mislead: the planner has only its draft.
        if problems := [error.problem for error in find_problems(new, project.specs, written)]:
            return problems
        added = [item.id for item in new.items if item.id not in old.by_id]
        dropped = [item.id for item in old.items if item.id not in new.by_id]
        changed = [i.id for i in written if i.id in old.by_id and i.to_markdown() != old.by_id[i.id].to_markdown()]
        subject = f"plan ({len(added)} added, {len(changed)} changed, {len(dropped)} dropped)"
        run.steering.commit_plan(new, subject, merged.written)
        titles = {id: (new.by_id.get(id) or old.by_id[id]).title for id in (*added, *changed, *dropped)}
        run.emit(Planned(added, changed, dropped, titles, new.counts))
        return []

    return despite_edits(merge_and_commit)
