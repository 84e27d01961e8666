"""Implements `prompt` and `build --dry-run`, which show what a run would do without a session, a command or a write."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from ralphkit.agents.registry import require_installed_agent
from ralphkit.build.briefing import brief_for
from ralphkit.build.grouping import group_from, progress_of_all
from ralphkit.build.options import BuildOptions
from ralphkit.build.pick import is_chosen, ready_items
from ralphkit.errors import RalphkitError
from ralphkit.events import Emit, Notice, RunFinished, WouldBuild
from ralphkit.planning.planner import first_planning_prompt
from ralphkit.planning.replanning import drift_found
from ralphkit.project.drift.findings import drift_at
from ralphkit.project.plan.checks import item_named, require_items, require_no_problems
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.left_out import left_out_of
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.prompts.parts import Prompt
from ralphkit.run.announcement import announce
from ralphkit.run.branch import current_branch
from ralphkit.run.kept_work import KeptWork
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.hints import waiting_hints


def next_prompt(repository: Repository, overrides: Overrides, id: str | None, planning: bool) -> Prompt:
    """Return the prompt that the item `id`, the next ready item or the planner would get."""
    project = Project.load(repository, overrides)
    if planning or (project.is_unplanned and not id):
        return first_planning_prompt(repository, project)
    plan = project.plan
    require_items(plan)
    item = item_named(plan, id) if id else next(plan.ready(), None)
    require_no_problems(project, [item] if id and item else plan.items)
    if item is None:
        raise RalphkitError("No item is ready. Name one, or see `ralphkit status`.")
    kept_work = KeptWork.in_checkout(repository, project)
    items, state = group_from(plan, kept_work, item, 1), StateFolder(repository.root)
    hints = {file: text for it in items for file, text in waiting_hints(state, it.id, plan.path).items()}
    return _prompt(kept_work, project, items, repository.head(), hints.values())


def dry_run(repository: Repository, options: BuildOptions, emit: Emit) -> None:
    status = repository.status()
    project = Project.load(repository, options.flags, status)
    options.check_start(repository, project)
    current_branch(repository)
    require_installed_agent(project.settings, repository.root)
    announce(
        "build",
        repository,
        status,
        project,
        "not started in a dry run",
        (),
        emit,
        dry_run=True,
        jobs=project.settings.jobs or 1,
    )
    if project.is_unplanned:
        tokens = first_planning_prompt(repository, project).tokens
        emit(Notice(f"There is no plan yet, so `build` would plan first, starting with {tokens:,} tokens."))
    elif found := drift_at(repository, project, repository.head()):
        emit(drift_found(found, project.settings.drift.on_change))
    plan, head, kept_work = project.plan, repository.head(), KeptWork.in_checkout(repository, project)
    for _ in range(project.settings.limits.iterations):
        if not (item := next(ready_items(plan, options.only), None)):
            break
        items = group_from(plan, kept_work, item, options.group, partial(is_chosen, plan, only=options.only))
        ids = [each.id for each in items]
        if replace(project, plan=plan).needs_no_session(items):
            emit(Notice(f"{', '.join(ids)} would be ticked with no session, if the gates are green."))
        else:
            emit(WouldBuild(ids[0], items[0].title, _prompt(kept_work, project, items, head).tokens))
            if ids[1:]:
                emit(Notice(f"The same session would build {', '.join(ids[1:])}."))
        plan = plan.format.tick(plan, plan.closed_by(*items))
    message, left_out = "This was a dry run: nothing ran and nothing changed.", left_out_of(project.plan)
    emit(RunFinished(0, message, project.plan.counts, 0, 0, 0, 0, left_out=left_out))


def _prompt(
    kept_work: KeptWork, project: Project, items: Sequence[Item], head: str, hints: Iterable[str] = ()
) -> Prompt:
    kept, progress = kept_work.start_on(progress_of_all(kept_work.saved_for(items[0]), items), head)
    return brief_for(kept_work.repository, project, items, head, progress, kept is not None, hints).prompt()
