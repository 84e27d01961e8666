"""Runs the sessions of one plan side by side, and commits their drafts in order."""

from collections import Counter, deque
from contextlib import suppress
from functools import partial

from ralphkit.errors import RalphkitError
from ralphkit.events import Notice
from ralphkit.planning.acceptance.rulings import with_rulings
from ralphkit.planning.drafting import Draft, FaultyDraft, draft, not_mended, phase_of
from ralphkit.planning.plan_commits import commit_plan_edit
from ralphkit.planning.planned_parts import save_parts
from ralphkit.planning.scope import Scope
from ralphkit.project.drift.records import lock_after_audit, lock_after_planning
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.job import Job
from ralphkit.run.job_pool import JobPool
from ralphkit.run.run import Run
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Change
from ralphkit.text import plural


class SectionsMoved(Exception):
    """Says that sections of a scope have moved or gone, so items could not cite them as they were shown."""


class PlanningInParts:
    """Plans each scope in `left`, and removes it from that list once its draft is committed.

    For a plan in several parts, it adds the finished sections to `done`, with their fingerprints.
    """

    def __init__(self, run: Run, left: list[Scope], done: dict[str, str]) -> None:
        self._run, self._left, self._done, self._jobs = run, left, done, JobPool(run)
        self._unstarted = deque((scope, list[str]()) for scope in left)
        # Both are keyed by part number: the drafts that wait for their turn, and how often each was sent back.
        self._drafts: dict[int, Draft] = {}
        self._redone: Counter[int] = Counter()

    def plan(self) -> None:
        try:
            with self._jobs as jobs:
                while (self._unstarted and not jobs.error) or jobs:
                    if self._unstarted and (number := jobs.next_free()):
                        with jobs.noting_errors():
                            self._start(number, *self._unstarted.popleft())
                    else:
                        jobs.collect()
        except BaseException:
            self._commit_finished_drafts()
            raise

    def _start(self, number: int, scope: Scope, problems: list[str]) -> None:
        project, head = self._run.steering.snapshot()
        _require_in_place(scope, project)
        job = Job(self._run, number)
        self._jobs.start(number, partial(draft, job, project, scope, Change.at(head), problems), self._commit_in_order)

    def _commit_in_order(self, drafted: Draft) -> None:
        self._drafts[drafted.scope.part] = drafted
        while self._left and (ready := self._drafts.pop((scope := self._left[0]).part, None)):
            try:
                self._commit(ready)
            except FaultyDraft as faulty:  # The plan has changed since the session saw it.
                self._redone[scope.part] += 1
                if self._redone[scope.part] >= ready.shown.settings.limits.attempts:
                    raise not_mended(ready.plan, faulty.problems) from None
                self._unstarted.appendleft((scope, faulty.problems))

    def _commit_finished_drafts(self) -> None:
        """After an error, commit the waiting drafts out of order, since they are paid for.

        A draft is left out if an earlier piece of one of its sections has not been committed.
        """
        for part, drafted in sorted(self._drafts.items()):
            if all(set(scope.refs).isdisjoint(drafted.scope.refs) for scope in self._left if scope.part < part):
                with suppress(FaultyDraft, SectionsMoved, RalphkitError):
                    self._commit(drafted)

    def _commit(self, drafted: Draft) -> None:
        run, scope = self._run, drafted.scope
        try:
            run.steering.transact(partial(_merge_and_commit, run, drafted))
        except RalphkitError:
            _keep(run, drafted)
            raise
        self._left.remove(scope)
        if scope.parts > 1 and not scope.goal.is_audit:
            self._done |= {ref: scope.specs.fingerprints[ref] for ref in scope.completed if ref in scope.specs.sections}
            save_parts(run.repository, run.steering.head, self._done)


def _require_in_place(scope: Scope, project: Project) -> None:
    if any((ref in scope.specs.sections) != (ref in project.specs.sections) for ref in scope.refs):
        raise SectionsMoved


def _merge_and_commit(run: Run, draft: Draft) -> None:
    scope = draft.scope
    before = run.steering.sync()
    _require_in_place(scope, before)
    after, written = draft.merged_into(before)
    blobs = run.repository.blobs(draft.code.tree)
    rulings = draft.rulings(before, after)
    if scope.goal.is_audit:
        found = [item for item in written if item.id not in before.plan.by_id]
        lock = with_rulings(lock_after_audit(after, scope.completed, found, blobs), rulings)
    else:
        lock = lock_after_planning(run.repository, after, scope.specs, scope.completed, blobs)
    subject = f"{'audit' if scope.goal.is_audit else 'plan'} {plural(len(scope.refs), 'section')}"
    ids = [item.id for item in written]
    commit_plan_edit(run.steering, run.emit, scope.goal.value, subject, after.plan, ids, lock, phase_of(scope))
    for ruling in rulings:
        run.emit(ruling.event())


def _keep(run: Run, draft: Draft) -> None:
    """Put a draft that could not be committed under a ref, since it is paid for."""
    with suppress(GitError):
        tree = run.repository.tree_with(draft.code.tree, {draft.plan.path: draft.plan.text})
        if ref := run.kept_work.keep(Item("a draft", "plan"), Change(draft.code.base, tree)):
            run.emit(Notice(f"The planner's draft is kept: git show {ref}"))
