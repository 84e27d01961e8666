"""Has a planning session draft the plan for one scope, and sends the draft back until it merges without a fault."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ralphkit.errors import RalphkitError
from ralphkit.events import Notice, PhaseStarted
from ralphkit.planning.acceptance.rulings import AuditRuling, read_rulings
from ralphkit.planning.brief import planning_prompt
from ralphkit.planning.mandate import Mandate
from ralphkit.planning.merge import merge_draft
from ralphkit.planning.scope import Goal, Scope
from ralphkit.project.plan.checks import find_problems
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import file_of
from ralphkit.prompts.promise import PROMISE, ends_with_promise
from ralphkit.run.job import Job
from ralphkit.session.sessions import EndedSession
from ralphkit.system.files import write_atomically
from ralphkit.system.git.repository import Change
from ralphkit.text import listing, one_line, plural
from ralphkit.workspace.setup import Setup

_PHASE_NAMES = {
    Goal.FULL: "Planning",
    Goal.CHANGED: "Planning the drift of",
    Goal.AUDIT: "Auditing",
    Goal.SECOND_AUDIT: "Auditing again",
}
_NOTHING_KEPT = (
    "none of its edits can be kept. Work that is missing needs a new item at the top level, with a title that no "
    f"other item has. If none is missing, end with {PROMISE}."
)


class FaultyDraft(Exception):
    """Says that a draft has faults that another session can mend."""

    def __init__(self, problems: list[str]) -> None:
        self.problems = problems


@dataclass(frozen=True)
class Draft:
    """Holds a planning session's copy of the plan, with the project, sections and code that the session was shown."""

    shown: Project
    scope: Scope
    code: Change
    plan: Plan
    # If this is false, a draft that leaves the plan as it was is a fault.
    may_change_nothing: bool
    # This is the session's answer.
    said: str

    def merged_into(self, current: Project) -> tuple[Project, list[Item]]:
        """Return the project with this draft in its plan, and the items taken from it, or raise FaultyDraft."""
        return self._merged_as_shown if current == self.shown else self._merge(current)

    def rulings(self, before: Project, after: Project) -> list[AuditRuling]:
        """Return what an audit's draft, whose merge turns `before` into `after`, rules on failing acceptance tests."""
        return read_rulings(before, after, self.scope.completed, self.said) if self.scope.goal.is_audit else []

    @cached_property
    def _merged_as_shown(self) -> tuple[Project, list[Item]]:
        """Merge only once in the usual case, where nothing has changed between the session and its commit."""
        return self._merge(self.shown)

    def _merge(self, current: Project) -> tuple[Project, list[Item]]:
        if self.plan.fault:
            raise FaultyDraft([self.plan.fault])
        mandate = Mandate(self.shown.links, self.scope)
        merged = merge_draft(self.shown.plan, self.plan, current.plan, current.lock, mandate)
        project = current.with_plan(merged.plan, current.lock)
        written = [merged.plan.by_id[id] for id in merged.written if id in merged.plan.by_id]
        # Line numbers of the merged plan would mislead: the planner has only its draft.
        if problems := [error.problem for error in find_problems(project, (e for i in written for e in i.walk()))]:
            raise FaultyDraft(problems)
        is_unchanged = merged.plan.text == current.plan.text and merged.plan.roots == current.plan.roots
        if is_unchanged and not self.may_change_nothing:
            raise FaultyDraft([_NOTHING_KEPT])
        return project, written


def draft(job: Job, project: Project, scope: Scope, code: Change, problems: Sequence[str] = ()) -> Draft:
    """Run planning sessions on `code` until one writes a draft that merges into `project`, and return that draft."""
    job.run.budget.check_stop()
    job.emit(PhaseStarted(phase_of(scope)))
    plan, said, can_run = project.plan, "", scope.goal.is_audit and _set_up(job, project, code)
    for attempt in range(1, project.settings.limits.attempts + 1):
        job.workspace.check_out(code, project.private_files)
        write_atomically(job.workspace.path / plan.path, plan.text)
        job.workspace.snapshot()
        ended = job.sessions.run(project, planning_prompt(project, scope, problems, can_run), "plan", attempt=attempt)
        _require_an_answer(scope.goal, project.plan, ended)
        plan, said = ended.plan if ended.plan.text.strip() else project.plan, f"{said}\n{ended.message}".strip()
        try:
            # An audit that repeats done items even when asked again has found nothing new.
            may_change_nothing = (
                scope.goal == Goal.FULL
                or (scope.goal.is_audit and attempt > 1)
                or ends_with_promise(ended.result.message)
            )
            drafted = Draft(project, scope, code, plan, may_change_nothing, said)
            merged, _ = drafted.merged_into(project)
            passed_over = [ruling.id for ruling in drafted.rulings(project, merged) if ruling.is_missing]
            if passed_over and attempt == 1 and project.settings.limits.attempts > 1:
                raise FaultyDraft([f"no item names, and your answer does not drop, {listing(passed_over)}."])
            return drafted
        except FaultyDraft as faulty:
            problems = faulty.problems
        ruling = f"The planner's draft has {plural(len(problems), 'fault')}. The first: {problems[0]}"
        job.emit(Notice(ruling, is_ruling=True))
    raise not_mended(plan, problems)


def phase_of(scope: Scope) -> str:
    """Name the work on a scope, as in "Auditing 2 sections in specs/app.md"."""
    files = list(dict.fromkeys(map(file_of, scope.refs)))
    part = f" (part {scope.part} of {scope.parts})" if scope.parts > 1 else ""
    return f"{_PHASE_NAMES[scope.goal]} {plural(len(scope.refs), 'section')}{part} in {listing(files, 2)}"


def _set_up(job: Job, project: Project, code: Change) -> bool:
    """Run `setup` if it is due, and say whether the code can now be run. An audit can do without that."""
    commands = job.commands(project)
    job.workspace.check_out(code, project.private_files)
    return not Setup(commands).run_if_needed()


def not_mended(plan: Plan, problems: Sequence[str]) -> RalphkitError:
    """Return the error that ends a run when a draft still has faults after the last attempt."""
    return RalphkitError(
        f"The planner did not mend its draft, so {plan.path} is as it was. Run this again.\n{problems[0]}"
    )


def _require_an_answer(goal: Goal, shown: Plan, ended: EndedSession) -> None:
    """Raise if the session failed, or if it neither wrote items nor ended with the promise."""
    result = ended.result
    is_unchanged = [item.to_markdown() for item in ended.plan.roots] == [item.to_markdown() for item in shown.roots]
    if result.mishap:
        cause = f"The planning session {one_line(result.mishap, 300)}"
    elif (is_unchanged or not ended.plan.items) and not (ends_with_promise(result.message) or ended.plan.fault):
        cause = f"The planner wrote no items and did not end with {PROMISE}"
    else:
        return
    quote = f"\nIt said: {one_line(result.message, 500)}" if result.message.strip() else ""
    way_out = ", or set `drift: {audit: never}`" if goal.is_audit else ""
    raise RalphkitError(f"{cause}, so {shown.path} is as it was. Run this again{way_out}.{quote}")
