"""One step on one item: an attempt, or the appeal or the block that its failures have led to."""

from typing import Any

from msgspec.structs import replace

from ralphkit.errors import NeedsPerson
from ralphkit.events import AttemptFailed, AttemptStarted, Notice, Remark
from ralphkit.loop.appeal import appeal
from ralphkit.loop.attempt import Outcome, attempt
from ralphkit.loop.briefing import brief_for
from ralphkit.loop.budget import ItemLimitReached
from ralphkit.loop.failure import Failure
from ralphkit.loop.land import Outdated, add_items, block, land, verify_again
from ralphkit.loop.oracle import ask_oracle
from ralphkit.loop.progress import Appeal, asked_for, forget_progress, keep, load_progress, resume, save_progress
from ralphkit.loop.review import review
from ralphkit.loop.run import Run
from ralphkit.loop.setup import prepare
from ralphkit.loop.steering import Collision
from ralphkit.loop.verify import Verdict, without_forbidden
from ralphkit.project.plan import Item
from ralphkit.project.project import Project
from ralphkit.system.repository import Change
from ralphkit.text import last_line, listing, plural

# These are as likely the plan's fault as the agent's.
_APPEALED_AT_ONCE = ("no_change", "old_tests")


class Iteration:
    def __init__(self, run: Run, project: Project, item: Item) -> None:
        self._run, self._project, self._item = run, project, item
        self._repository = run.repository
        self._progress = load_progress(run.repository, item)

    def run(self) -> Failure | None:
        """Returns the failure for which the item was blocked, if it was."""
        progress = self._progress
        attempts_left = self._project.settings.limits.attempts + progress.extra_attempts - progress.attempts
        with self._run.budget.for_item(progress.spent):
            try:
                if progress.appeal == Appeal.DUE:
                    self._appeal()
                elif outcome := self._kept_change_verified():
                    self._conclude(outcome)
                elif progress.failure and attempts_left <= 0:
                    ending = f": {last_line(progress.failure.detail)}" if progress.failure.detail else ""
                    self._block(f"after {plural(progress.attempts, 'attempt')}, {progress.failure.reason}{ending}")
                    return progress.failure
                else:
                    self._conclude(self._attempt(), counts=True)
            except ItemLimitReached as limit:
                self._block(str(limit))
        return None

    def _appeal(self) -> None:
        try:
            appeal(self._run, self._project, self._item, self._progress)
        except BaseException:
            self._save()
            raise

    def _kept_change_verified(self) -> Outcome | None:
        """One that passed in an earlier run, or whose item was edited on appeal, needs no new session."""
        if self._progress.verify_as != asked_for(self._project, self._item):
            return None
        if not (change := resume(self._repository, self._progress, self._run.steering.head)):
            return None
        self._run.emit(Notice(f"Verifying the kept change for {self._item.id}, which needs no new session."))
        return Outcome(verify_again(self._run, self._project, self._item, change))

    def _attempt(self) -> Outcome:
        run, project, item, base = self._run, self._project, self._item, self._run.steering.head
        run.budget.check_iterations()
        run.budget.check()
        if self._progress.is_stuck and project.settings.models.oracle and not self._progress.advice:
            self._save(advice=ask_oracle(run, project, item, self._progress))
        commands = run.commands(project)
        before = run.baseline.at(commands, project, base)
        brief, kept = brief_for(self._repository, project, item, base)
        run.budget.iterations += 1
        run.emit(AttemptStarted(item.id, item.title, self._progress.attempts + 1, project.plan.counts))
        prepare(commands, project, kept or Change(base, base))
        try:
            return attempt(brief, self._progress.attempts + 1, base, before, commands, run.sessions)
        except BaseException:  # a limit, a fault or Ctrl-C: the work so far has been paid for
            self._save(ref=self._keep(Change(base, run.workspace.snapshot())), verify_as=None, is_stuck=False)
            raise

    def _conclude(self, outcome: Outcome, counts: bool = False) -> None:
        """`counts` if the outcome is an attempt's."""
        verdict: Verdict | None = outcome.verdict
        if outcome.question:
            self._ask(outcome.question, outcome.verdict.change)
        elif not outcome.verdict.failure:
            findings = self._review(outcome.verdict.change, counts)
            verdict = Verdict(outcome.verdict.change, findings) if findings else self._land(outcome)
        if verdict and verdict.failure:
            self._fail(verdict.change, verdict.failure, outcome, counts)
        add_items(self._run, outcome.discovered if verdict else ())

    def _review(self, change: Change, is_new: bool) -> Failure | None:
        asked = asked_for(self._project, self._item)
        if not self._project.settings.review or (self._progress.reviewed_as == asked and not is_new):
            return None
        try:
            findings = review(self._run, self._project, self._item, change, self._progress.attempts + 1)
        except BaseException:
            self._save(ref=self._keep(change), verify_as=asked, reviewed_as=None)
            raise
        self._progress = replace(self._progress, reviewed_as=None if findings else asked)
        return findings

    def _land(self, outcome: Outcome) -> Verdict | None:
        """Returns the verdict on a change that did not land."""
        try:
            landing = land(self._run, self._project, self._item, outcome.verdict, outcome.discovered)
        except BaseException as error:
            self._save(ref=self._keep(outcome.verdict.change), verify_as=asked_for(self._project, self._item))
            if isinstance(error, Collision):
                raise NeedsPerson(
                    f"The change for {self._item.id} passed, but {error}. Commit or stash your work and run "
                    "`ralphkit build` again: the change will land without a new session."
                ) from None
            raise
        if isinstance(landing, Outdated):
            asked = asked_for(self._project, self._item) if landing.needs_no_session else None
            self._save(ref=self._keep(outcome.verdict.change), verify_as=asked, is_stuck=False)
            self._run.emit(Notice(f"{landing.reason}, so it did not land. That costs no attempt."))
            return outcome.verdict
        if landing.failure:
            return landing
        forget_progress(self._repository, self._item)
        return None

    def _fail(self, change: Change, failure: Failure, outcome: Outcome, counts: bool) -> None:
        progress, ref = self._progress, self._keep(change)
        attempts = progress.attempts + counts
        self._run.emit(
            AttemptFailed(
                self._item.id, max(attempts, 1), failure.stage, failure.kind, failure.reason, failure.detail, ref
            )
        )
        # The same failure twice is a dead end, unless time ran out on work that was getting on.
        is_repeat = progress.failure is not None and progress.failure.signature == failure.signature
        may_appeal = failure.stage in _APPEALED_AT_ONCE or attempts >= self._project.settings.limits.attempts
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
        change = self._repository.without(change, [path for path in paths if path == self._project.plan.path])
        self._progress = replace(self._progress, ref=keep(self._repository, self._item, change))
        self._block(question)
        if specs := [path for path in paths if self._project.is_spec(path)]:
            text = (
                f"Proposes an edit to {listing(specs)}: git show {self._progress.ref} -- {self._project.specs.folder}"
            )
            self._run.emit(Remark("proposal", self._item.id, text))

    def _block(self, reason: str) -> None:
        block(self._run, self._item, reason, self._progress.ref)
        forget_progress(self._repository, self._item)

    def _save(self, **changes: Any) -> None:
        self._progress = replace(self._progress, spent=self._run.budget.item_spent, **changes)
        save_progress(self._repository, self._item, self._progress)

    def _keep(self, change: Change) -> str | None:
        return keep(self._repository, self._item, without_forbidden(self._repository, self._project, change))
