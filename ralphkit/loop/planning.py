"""Comparing sections with the code, in as many sessions as they need, and committing what comes of each."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial

from ralphkit.events import Notice
from ralphkit.loop.drafting import Draft, draft
from ralphkit.loop.ordering import order_items
from ralphkit.loop.plan_changes import commit_changes
from ralphkit.loop.planned_parts import forget_parts, load_parts, save_parts
from ralphkit.loop.run import Run
from ralphkit.loop.steering import despite_edits
from ralphkit.project.drift import findings
from ralphkit.project.mandate import planners_items
from ralphkit.project.plan_checks import find_problems
from ralphkit.project.planning_brief import planning_prompt, scopes_for
from ralphkit.project.project import Project
from ralphkit.project.prompt_parts import Prompt
from ralphkit.project.records import as_audited, as_planned
from ralphkit.project.scope import Goal, Scope, topics_for
from ralphkit.project.section_matching import Matching, traits_of
from ralphkit.system.repository import Change, Repository
from ralphkit.text import plural


def check_plannable(project: Project) -> None:
    project.specs.require_any()
    # The planner is about to see to its own items.
    its_own = {each.id for item in planners_items(project.plan, project.lock) for each in item.walk()}
    for problem in find_problems(project, (item for item in project.plan.items if item.id not in its_own)):
        raise problem


def sessions_for(repository: Repository, project: Project, goal: Goal, refs: Iterable[str], tree: str) -> list[Scope]:
    found = findings(project, repository.blobs(tree))
    return scopes_for(project, goal, topics_for(repository, project, goal, refs, found))


def first_planning_prompt(repository: Repository, project: Project) -> Prompt:
    """Making it shows for free whether a full plan can start."""
    check_plannable(project)
    scopes = sessions_for(repository, project, Goal.FULL, _all_sections(project), repository.head())
    return planning_prompt(project, scopes[0])


def _all_sections(project: Project) -> list[str]:
    return [*project.specs.sections, *project.links.removed]


def plan_everything(run: Run) -> None:
    project = run.steering.sync(check_plannable)
    done = load_parts(run.repository, project, run.steering.head)
    refs = [ref for ref in _all_sections(project) if ref not in done]
    if done:
        run.emit(Notice(f"Going on with an interrupted plan, which has covered {plural(len(done), 'section')}."))
    plan_sections(run, Goal.FULL, refs)


class _Moved(Exception):
    """Sections of a scope have moved or gone, so items could not cite them as they were shown."""


def plan_sections(run: Run, goal: Goal, refs: Sequence[str]) -> None:
    steering = run.steering
    scopes = deque(sessions_for(run.repository, steering.project, goal, refs, steering.head))
    done = {} if goal.is_audit else load_parts(run.repository, steering.project, steering.head)
    while scopes:
        scope, project = scopes[0], steering.sync()
        code = Change(steering.head, steering.head)
        try:
            _require_in_place(scope, project)
            draft(run, project, scope, code, partial(_commit, run, code))
        except _Moved:
            run.emit(Notice("Sections have moved while they were being planned, so those are planned again."))
            refs = _followed(scopes, steering.project)
            scopes = deque(sessions_for(run.repository, steering.project, goal, refs, steering.head))
            continue
        scopes.popleft()
        if scope.parts > 1 and not goal.is_audit:
            done |= {ref: scope.specs.fingerprints[ref] for ref in scope.completed if ref in scope.specs.sections}
            save_parts(run.repository, steering.head, done)
    if done and order_items(run):
        forget_parts(run.repository)


def _require_in_place(scope: Scope, project: Project) -> None:
    if any((ref in scope.specs.sections) != (ref in project.specs.sections) for ref in scope.refs):
        raise _Moved


def _followed(scopes: Sequence[Scope], project: Project) -> list[str]:
    old, new = (traits_of(specs.sections.values()) for specs in (scopes[0].specs, project.specs))
    now_at = Matching(old, new).sections
    left = {now_at.get(ref, ref) for scope in scopes for ref in scope.refs}
    if scopes[0].goal.is_audit:
        return [ref for ref in new if ref in left]
    return [ref for ref in _all_sections(project) if ref in left or ref not in project.lock.sections]


def _commit(run: Run, code: Change, draft: Draft) -> None:
    scope = draft.scope

    def merge_and_commit() -> None:
        before = run.steering.sync()
        _require_in_place(scope, before)
        after, written = draft.merged_into(before)
        if scope.goal.is_audit:
            lock = as_audited(after, scope.completed, [item for item in written if item.id not in before.plan.by_id])
        else:
            lock = as_planned(run.repository, after, scope.specs, scope.completed, run.repository.blobs(code.tree))
        subject = f"{'audit' if scope.goal.is_audit else 'plan'} {plural(len(scope.refs), 'section')}"
        commit_changes(run, scope.goal.value, subject, after.plan, [item.id for item in written], lock)

    despite_edits(merge_and_commit)
