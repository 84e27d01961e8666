"""Records what happens to the item that a job is working on, in its saved progress, in refs and in the plan."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ralphkit.build import retry_policy
from ralphkit.build.attempt import Outcome
from ralphkit.build.grouping import (
    ATTEMPTS_OF_A_GROUP,
    fresh_progress,
    progress_of_all,
    still_together,
    without_hints_for,
)
from ralphkit.build.landing.candidate import Landed, LandingResult, Outdated, Rejected
from ralphkit.build.retry_policy import Setback
from ralphkit.events import AttemptFailed, AttemptStopped, ChangeKept, Notice
from ralphkit.planning.plan_commits import add_items, block
from ralphkit.project.account import Account
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.conflicts import Conflicts
from ralphkit.run.job import Job
from ralphkit.run.progress import Progress, asked_for
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change
from ralphkit.verify.protection import without_forbidden
from ralphkit.verify.steps import review
from ralphkit.workspace.failure import Failure


@dataclass(frozen=True)
class _Kept:
    """Holds a change, the files whose edits were refused, and the refs that keep the change and those edits."""

    change: Change
    refused: list[str]
    ref: str | None
    put_back: str | None


class ItemWork:
    """Ties an item to the job that works on it, from being picked until its change has landed or failed.

    The progress and the change of a group are kept under its first item.
    """

    def __init__(self, run: Run, job_number: int, project: Project, items: Sequence[Item]) -> None:
        self.project, self.items, self.item, self._repository = project, items, items[0], run.repository
        self.kept_work, self.is_a_group = run.kept_work, len(items) > 1
        self.ids = ", ".join(item.id for item in items)
        self.progress = progress_of_all(saved := self.kept_work.saved_for(self.item), items)
        self.job = Job(run, job_number, self.progress.spent)
        if saved and saved.ref and not self.progress.ref:
            text = f"The group of {self.item.id} has changed, so it starts afresh. Its change was: git show {saved.ref}"
            self.job.emit(Notice(text))
        limit = project.settings.limits.attempts
        self.most_attempts = min(limit, ATTEMPTS_OF_A_GROUP) if self.is_a_group else limit
        # This is the latest form of the change that this job is working on.
        self._latest: _Kept | None = None
        # These hold its earlier forms, and go once the saved progress no longer names them.
        self._outdated_refs: list[str | None] = []
        self._is_whole = False

    @property
    def asked_for(self) -> str:
        """Return a fingerprint of the items and of the spec sections that they cite."""
        return asked_for(self.project, *self.items)

    def save(self, progress: Progress) -> None:
        self.progress = self._save_only(progress)

    def _save_only(self, progress: Progress) -> Progress:
        """Write progress for a later run to find, and return it, without making it this job's."""
        self.kept_work.save(self.item, progress := replace(progress, spent=self.job.meter.item_spent))
        self.kept_work.discard(*self._outdated_refs)
        self._outdated_refs.clear()
        return progress

    def keep(self, change: Change) -> str | None:
        """Put a change under a ref, with its protected files put back, in place of any earlier form of it."""
        return self._keep_part(without_forbidden(self._repository, self.project, change), of=change)

    def save_session(self, change: Change, is_whole: bool, account: Account) -> Progress:
        """Keep a session's change before anything can fail. One that is whole needs no new session to be verified."""
        self.progress = replace(self.progress, account=account)
        progress, self._is_whole = retry_policy.after_interruption(self.progress, self.keep(change)), is_whole
        return self._save_only(replace(progress, verify_as=self.asked_for if is_whole else None, reviewed_as=None))

    def save_for_later(self, verified: Change) -> None:
        """Keep a verified change, so that any later run can land it without a new session."""
        conflicts = self.progress.conflicts.settled
        self.save(replace(self.progress, ref=self.keep(verified), verify_as=self.asked_for, conflicts=conflicts))

    def save_interrupted(self, so_far: Change, cause: BaseException) -> None:
        """Keep the work of an attempt that was ended. If its session had finished, it needs no other."""
        self.progress = self.save_session(so_far, self._is_whole, self.progress.account)
        self.job.emit(AttemptStopped.by(self.item.id, cause))

    def keep_with_proposal(self, item: Item, change: Change) -> str | None:
        """Keep a change for this item as it is but for the plan, so that a person sees what it would do to a spec."""
        paths = self._repository.changed_files(change.base, change.tree)
        change = self._repository.without(change, [path for path in paths if path == self.project.plan.path])
        return self._keep_part(change, of=change) if item is self.item else self.kept_work.keep(item, change)

    def add_discoveries(self, outcome: Outcome) -> None:
        add_items(self.job.run.steering, self.job.emit, outcome.discovered)

    def fail(self, outcome: Outcome, change: Change, failure: Failure, has_clashed: bool = False) -> None:
        """Keep a failed change, report the failure, and save what it means for the next attempt."""
        ref, files = self.keep(change), self._code_in(change)
        number = max(self.progress.attempts + outcome.had_a_session, 1)
        self.job.emit(
            AttemptFailed(self.item.id, number, failure.stage, failure.kind, failure.reason, failure.detail, ref, files)
        )
        setback = Setback(failure, ref, outcome.had_a_session, has_clashed, outcome.said, outcome.ticked_itself)
        self.save(retry_policy.after_failure(self.progress, setback, self.most_attempts))

    def block(self, item: Item, reason: str, ref: str | None) -> None:
        block(self.job.run.steering, self.job.emit, item, reason, ref)
        self.kept_work.set_aside(item, self.progress)
        self.kept_work.discard(*self._outdated_refs)

    def break_up(self, why: str) -> None:
        """Have the items of a group built one by one, each from a clean tree and with all of its attempts."""
        for item in reversed(self.items):  # The first holds the group together, so after a kill this is done again.
            self.kept_work.save(item, self._handed_on_to([item], self.progress.conflicts.settled))
        kept = f" Their change is kept: git show {self.progress.ref}" if self.progress.ref else ""
        self.job.emit(Notice(f"{self.ids} are built one by one now, since {why}.{kept}"))

    def go_on_without(self, blocked: Collection[str], change: Change) -> None:
        """Have the next session of the group's other items go on from the change, if they do not need those."""
        if not (left := still_together(self.project.plan, self.items, blocked)):
            return
        gone = ", ".join(item.id for item in self.items if item not in left)
        ref = self.kept_work.keep(left[0], without_forbidden(self._repository, self.project, change))
        reason = f"{gone} had to leave this work, and what was written only for that has to be taken out"
        progress = replace(self._handed_on_to(left, self.progress.conflicts), account=self.progress.account)
        self.kept_work.save(left[0], replace(progress, ref=ref or self._first_form, failure=Failure("group", reason)))

    def _handed_on_to(self, items: Sequence[Item], conflicts: Conflicts) -> Progress:
        """Return fresh progress for some of the group's items, with the hints that are meant for them."""
        hints = without_hints_for(self.progress.hints, [item for item in self.items if item not in items])
        return replace(fresh_progress(items), hints=hints, conflicts=conflicts)

    def send_back(self, hint: str) -> None:
        """Give a change that was saved for later to another session, with the words of the person who refused it."""
        self.save(retry_policy.after_sending_back(self.progress, hint, self.most_attempts))
        number, ref = self.progress.attempts + 1, self.progress.ref
        self.job.emit(AttemptFailed(self.item.id, number, review.STAGE.name, None, "you sent it back", hint, ref))

    def record_landing(self, outcome: Outcome, result: LandingResult) -> list[str]:
        """Record what came of landing the change. If it clashed with newer commits, return the files at fault."""
        change, clashes = outcome.verdict.change, list[str]()
        match result:
            case Landed():
                for item in self.items:
                    self.kept_work.forget(item.id)
                self.kept_work.discard(self._latest.ref if self._latest else None)
                return []
            case Outdated(reason, needs_a_session, clashes):
                self.save_for_later(change)
                self.save(retry_policy.after_outdated(self.progress, needs_a_session))
                self.job.emit(Notice(text := f"{reason}, so it did not land. That costs no attempt."))
                self.job.emit(AttemptStopped(self.item.id, text))
            case Rejected(rejected, failure):
                # If code has landed under it meanwhile, the fault may lie in another job's change.
                is_on_new_code = self.job.run.job_count > 1 and self._code_in(Change(change.base, rejected.base))
                clashes = self._code_in(change) if is_on_new_code else []
                self.fail(outcome, rejected, failure, has_clashed=bool(clashes))
        self.add_discoveries(outcome)
        return clashes

    def _keep_part(self, change: Change, of: Change) -> str | None:
        """Keep `change`, which is part of the change `of`. The rest goes under a ref of its own, for people to see."""
        differing = self._repository.changed_files(change.tree, of.tree) if change != of else []
        refused = [path for path in differing if path != self.project.plan.path]
        if not (self._latest and (self._latest.change, self._latest.refused) == (change, refused)):
            self._outdated_refs += [self._latest.ref, self._latest.put_back] if self._latest else []
            ref, put_back = self.kept_work.keep(self.item, change), self.kept_work.keep_refused(self.item, of, refused)
            self._latest = _Kept(change, refused, ref, put_back)
            self.job.emit(ChangeKept(self.item.id, ref, put_back))
        return self._latest.ref or self._first_form

    @property
    def _first_form(self) -> str | None:
        """Return the ref of the change whose edits did not apply, which stands in if nothing else is left to keep."""
        return self.progress.ref if self.progress.conflicts.unapplied else None

    def _code_in(self, change: Change) -> list[str]:
        return self.project.code_among(self._repository.changed_files(change.base, change.tree))
