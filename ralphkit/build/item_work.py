"""Records what happens to the item that a job is working on, in its saved progress, in refs and in the plan."""

from msgspec.structs import replace

from ralphkit.build import retry_policy
from ralphkit.build.attempt import Outcome
from ralphkit.build.candidate import Landed, LandingResult, Outdated, Rejected
from ralphkit.build.retry_policy import Setback
from ralphkit.events import AttemptFailed, Notice
from ralphkit.planning.plan_commits import add_items, block
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.job import Job
from ralphkit.run.progress import Progress, asked_for, forget_progress, keep_change, load_progress, save_progress
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change
from ralphkit.verify.protection import without_forbidden
from ralphkit.verify.steps import review
from ralphkit.workspace.failure import Failure


class ItemWork:
    """Ties an item to the job that works on it, from being picked until its change has landed or failed."""

    def __init__(self, run: Run, job_number: int, project: Project, item: Item) -> None:
        self.project, self.item, self._repository = project, item, run.repository
        self.progress = load_progress(run.repository, item)
        self.job = Job(run, job_number, self.progress.spent)
        self.most_attempts = project.settings.limits.attempts
        self._ref_of_waiting_change: str | None = None

    @property
    def asked_for(self) -> str:
        """Return a fingerprint of the item and of the spec sections that it cites."""
        return asked_for(self.project, self.item)

    def save(self, progress: Progress) -> None:
        self.progress = replace(progress, spent=self.job.meter.item_spent)
        save_progress(self._repository, self.item, self.progress)

    def keep(self, change: Change) -> str | None:
        """Put a change under a new ref, with its protected files put back, and return the ref."""
        return keep_change(self._repository, self.item, without_forbidden(self._repository, self.project, change))

    def save_for_later(self, verified: Change) -> None:
        """Keep a verified change, so that any later run can land it without a new session."""
        self._ref_of_waiting_change = self._ref_of_waiting_change or self.keep(verified)
        self.save(replace(self.progress, ref=self._ref_of_waiting_change, verify_as=self.asked_for))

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

    def block(self, reason: str, ref: str | None) -> None:
        block(self.job.run.steering, self.job.emit, self.item, reason, ref)
        forget_progress(self._repository, self.item)

    def send_back(self, hint: str) -> None:
        """Give a change that was saved for later to another session, with the words of the person who refused it."""
        self.save(retry_policy.after_sending_back(self.progress, hint, self.most_attempts))
        number, ref = self.progress.attempts + 1, self.progress.ref
        self.job.emit(AttemptFailed(self.item.id, number, review.STAGE.name, None, "you sent it back", hint, ref))

    def record_landing(self, outcome: Outcome, result: LandingResult) -> list[str]:
        """Record what came of landing the change. If it clashed with newer commits, return its code files."""
        change, has_clashed = outcome.verdict.change, False
        match result:
            case Landed():
                forget_progress(self._repository, self.item)
                self._repository.delete_refs(list(filter(None, [self._ref_of_waiting_change])))
                return []
            case Outdated(reason, needs_a_session, has_clashed):
                self.save_for_later(change)
                self.save(retry_policy.after_outdated(self.progress, needs_a_session))
                self.job.emit(Notice(f"{reason}, so it did not land. That costs no attempt."))
            case Rejected(rejected, failure):
                # If code has landed under it meanwhile, the fault may lie in another job's change.
                is_on_new_code = self.job.run.job_count > 1 and self._code_in(Change(change.base, rejected.base))
                has_clashed = bool(is_on_new_code and self._code_in(change))
                self.fail(outcome, rejected, failure, has_clashed)
        self.add_discoveries(outcome)
        return self._code_in(change) if has_clashed else []

    def _code_in(self, change: Change) -> list[str]:
        return self.project.code_among(self._repository.changed_files(change.base, change.tree))
