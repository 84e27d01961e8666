"""One step on one item: an attempt, or the appeal or the block that its failures have led to."""

from typing import Any

from msgspec.structs import replace

from ralphkit.build.appeal import appeal
from ralphkit.build.attempt import InterruptedAttempt, Order, Outcome, attempt
from ralphkit.build.briefing import brief_for
from ralphkit.build.landing import Outdated, verify_again
from ralphkit.build.oracle import ask_oracle
from ralphkit.build.review import review
from ralphkit.events import AttemptFailed, AttemptStarted, Notice, Remark
from ralphkit.planning.plan_commits import add_items, block
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.progress import Appeal, asked_for, forget_progress, keep, load_progress, resume, save_progress
from ralphkit.run.run import Run
from ralphkit.session.meter import ItemLimitReached
from ralphkit.system.git.repository import Change
from ralphkit.system.state.hints import take_hints
from ralphkit.text import last_line, listing, one_line, plural
from ralphkit.verify.pipeline import Verdict
from ralphkit.verify.protection import without_forbidden
from ralphkit.workspace.failure import Failure

# These are as likely the plan's fault as the agent's.
_APPEALED_AT_ONCE = ("no_change", "old_tests")


class Iteration:
    """It runs in a job. If that gives a verified change, the job is free while the change waits to land."""

    def __init__(self, run: Run, job: int, project: Project, base: str, item: Item) -> None:
        self.project, self._base, self.item = project, base, item
        self._repository = run.repository
        self._progress = load_progress(run.repository, item)
        self._run = run.in_job(job, self._progress.spent)
        self._is_an_attempt = False
        self._put_by: str | None = None
        self.outcome: Outcome | None = None
        self.blocked_by: Failure | None = None
        # The files of a change that newer commits stood in the way of.
        self.clashed_with: list[str] = []

    def run(self) -> None:
        progress = self._progress
        attempts_left = self.project.settings.limits.attempts + progress.extra_attempts - progress.attempts
        try:
            if progress.appeal == Appeal.DUE:
                self._appeal()
            elif outcome := self._kept_change_verified():
                self._conclude(outcome)
            elif progress.failure and attempts_left <= 0:
                ending = f": {last_line(progress.failure.detail)}" if progress.failure.detail else ""
                self._block(f"after {plural(progress.attempts, 'attempt')}, {progress.failure.reason}{ending}")
                self.blocked_by = progress.failure
            else:
                self._conclude(self._attempt())
        except ItemLimitReached as limit:
            self._block(str(limit))

    @property
    def verified(self) -> Outcome:
        assert self.outcome
        return self.outcome

    def put_by(self) -> None:
        self._put_by = self._put_by or self._keep(self.verified.verdict.change)
        self._save(ref=self._put_by, verify_as=asked_for(self.project, self.item))

    def send_back(self, hint: str) -> None:
        """A person has. The next session goes on from the change, and that costs no attempt."""
        failure, progress = (
            Failure("review", "the person who is watching sent it back, with the words above"),
            self._progress,
        )
        extra = max(progress.extra_attempts, progress.attempts + 1 - self.project.settings.limits.attempts)
        self.put_by()
        self._save(verify_as=None, failure=failure, is_stuck=False, extra_attempts=extra, hints=(*progress.hints, hint))
        self._run.emit(
            AttemptFailed(self.item.id, progress.attempts + 1, "review", None, "you sent it back", hint, self._put_by)
        )

    def settle(self, obstacle: Verdict | Outdated | None) -> None:
        change = self.verified.verdict.change
        if isinstance(obstacle, Outdated):
            self.put_by()
            self._save(verify_as=self._progress.verify_as if obstacle.needs_no_session else None, is_stuck=False)
            self._run.emit(Notice(f"{obstacle.reason}, so it did not land. That costs no attempt."))
            self.clashed_with = self._code_in(change) if obstacle.is_a_conflict else []
        elif obstacle and obstacle.failure:
            # It may be another job's change that it fails with.
            if self._run.jobs > 1 and self._code_in(Change(change.base, obstacle.change.base)):
                self.clashed_with = self._code_in(change)
            self._fail(obstacle.change, obstacle.failure, self.verified)
        else:
            forget_progress(self._repository, self.item)
            self._repository.delete_refs([self._put_by] if self._put_by else [])
        add_items(self._run, self.verified.discovered if obstacle else ())

    def _code_in(self, change: Change) -> list[str]:
        paths = self._repository.changed_files(change.base, change.tree)
        return self.project.code_among(paths)

    def _appeal(self) -> None:
        try:
            appeal(self._run, self.project, self._base, self.item, self._progress)
        except BaseException:
            self._save()
            raise

    def _kept_change_verified(self) -> Outcome | None:
        """One that passed in an earlier run, or whose item was edited on appeal, needs no new session."""
        if self._progress.verify_as != asked_for(self.project, self.item):
            return None
        if not (change := resume(self._repository, self._progress, self._base)):
            return None
        why = f"Verifying the kept change for {self.item.id}, which needs no new session."
        return Outcome(verify_again(self._run, self.project, [self.item], change, why))

    def _attempt(self) -> Outcome:
        run, project, item, base = self._run, self.project, self.item, self._base
        run.budget.check_iterations()
        run.meter.check()
        if self._progress.is_stuck and project.settings.models.oracle and not self._progress.advice:
            self._save(advice=ask_oracle(run, project, base, item, self._progress))
        commands = run.commands(project)
        before = run.baseline.at(commands, project, base)
        if hints := take_hints(run.state, item.id):
            self._save(hints=(*self._progress.hints, *hints))
        brief, kept = brief_for(self._repository, project, item, base)
        order = Order(brief, self._progress.attempts + 1, kept or Change.at(base), before)
        run.budget.take_iteration()
        self._is_an_attempt = True
        run.emit(AttemptStarted(item.id, item.title, order.number, project.plan.counts))
        for hint in hints:
            run.emit(Notice(f"It gets your hint: {one_line(hint, 200)}"))
        try:
            return run.cluster.attempt(order, run) if run.cluster else attempt(order, commands, run.sessions)
        except InterruptedAttempt as broken_off:
            self._save(ref=self._keep(broken_off.work), verify_as=None, is_stuck=False)
            raise broken_off.cause from None

    def _conclude(self, outcome: Outcome) -> None:
        change = outcome.verdict.change
        if outcome.question:
            self._ask(outcome.question, change)
        elif failure := outcome.verdict.failure or self._review(change):
            self._fail(change, failure, outcome)
        else:
            self.outcome = outcome
            self._run.meter.set_clock(False)
            if self._run.jobs == 1 and not outcome.verified_remotely:
                return
            self.put_by()  # It may have to wait for long, and a kill should not cost its session.
        add_items(self._run, outcome.discovered)

    def _review(self, change: Change) -> Failure | None:
        asked = asked_for(self.project, self.item)
        if not self.project.settings.review or (self._progress.reviewed_as == asked and not self._is_an_attempt):
            return None
        try:
            findings = review(self._run, self.project, self.item, change, self._progress.attempts + 1)
        except BaseException:
            self._save(ref=self._keep(change), verify_as=asked, reviewed_as=None)
            raise
        self._progress = replace(self._progress, reviewed_as=None if findings else asked)
        return findings

    def _fail(self, change: Change, failure: Failure, outcome: Outcome) -> None:
        progress, ref = self._progress, self._keep(change)
        # The same failure twice is a dead end, unless time ran out on work that was getting on.
        is_repeat = progress.failure is not None and progress.failure.signature == failure.signature
        counts = self._is_an_attempt and (is_repeat or not self.clashed_with)
        attempts, number = progress.attempts + counts, max(progress.attempts + self._is_an_attempt, 1)
        self._run.emit(
            AttemptFailed(
                self.item.id,
                number,
                failure.stage,
                failure.kind,
                failure.reason,
                failure.detail,
                ref,
                self._code_in(change),
            )
        )
        may_appeal = failure.stage in _APPEALED_AT_ONCE or attempts >= self.project.settings.limits.attempts
        self._save(
            attempts=attempts,
            failure=failure,
            said=outcome.said or progress.said,
            ticked_itself=outcome.ticked_itself or progress.ticked_itself,
            ref=ref,
            verify_as=None,
            reviewed_as=None,
            is_stuck=counts and is_repeat and failure.stage != "session",
            appeal=Appeal.DUE if may_appeal and progress.appeal == Appeal.OPEN else progress.appeal,
        )

    def _ask(self, question: str, change: Change) -> None:
        """Here an edit to a spec is kept, as a proposal."""
        paths = self._repository.changed_files(change.base, change.tree)
        change = self._repository.without(change, [path for path in paths if path == self.project.plan.path])
        self._progress = replace(self._progress, ref=keep(self._repository, self.item, change))
        self._block(question)
        if specs := [path for path in paths if self.project.is_spec(path)]:
            text = f"Proposes an edit to {listing(specs)}: git show {self._progress.ref} -- {self.project.specs.folder}"
            self._run.emit(Remark("proposal", self.item.id, text))

    def _block(self, reason: str) -> None:
        block(self._run, self.item, reason, self._progress.ref)
        forget_progress(self._repository, self.item)

    def _save(self, **changes: Any) -> None:
        self._progress = replace(self._progress, spent=self._run.meter.item_spent, **changes)
        save_progress(self._repository, self.item, self._progress)

    def _keep(self, change: Change) -> str | None:
        return keep(self._repository, self.item, without_forbidden(self._repository, self.project, change))
