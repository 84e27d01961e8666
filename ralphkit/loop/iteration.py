"""One iteration: attempt an item, and then land it, block it, or keep its change for the next attempt."""

from msgspec.structs import replace

from ralphkit.errors import NeedsPerson
from ralphkit.events import AttemptFailed, AttemptStarted, Notice
from ralphkit.loop.attempt import Outcome, attempt
from ralphkit.loop.briefing import brief_for
from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure
from ralphkit.loop.land import Outdated, add_items, block, land, verify_again
from ralphkit.loop.progress import forget_progress, keep, load_progress, resume, save_progress
from ralphkit.loop.run import Run
from ralphkit.loop.setup import prepare
from ralphkit.loop.steering import Collision
from ralphkit.loop.verify import without_forbidden
from ralphkit.project.lock import digest
from ralphkit.project.plan import Item
from ralphkit.project.project import Project
from ralphkit.system.repository import Change
from ralphkit.text import last_line, plural


class Iteration:
    def __init__(self, run: Run, project: Project, item: Item) -> None:
        self._run, self._project, self._item = run, project, item
        self._repository = run.repository
        self._commands = Commands(run.workspace, project.settings, run.emit)
        self._progress = load_progress(run.repository, item)
        self._shown = project.specs.cited(project.plan.inherited(item, "spec"))
        # A kept change has passed only for this item and this text of its sections.
        self._asked_for = " ".join([digest(item), *(section.fingerprint for section in self._shown)])
        self._number = self._progress.attempts + 1

    def run(self) -> Failure | None:
        """Returns the failure for which the item was blocked, if it was."""
        outcome = self._waiting_to_land() or self._attempt()
        if not (outcome.question or outcome.failure):
            outcome = self._land(outcome)
        if outcome.question:
            self._block(outcome.question, keep(self._repository, self._item, outcome.change))
        blocking = self._fail(outcome.change, outcome.failure) if outcome.failure else None
        add_items(self._run, outcome.discovered)
        return blocking

    def _waiting_to_land(self) -> Outcome | None:
        """A change that passed in an earlier run needs no new session."""
        if self._progress.verified_as != self._asked_for:
            return None
        if not (change := resume(self._repository, self._progress, self._run.steering.head)):
            return None
        self._run.emit(Notice(f"The change for {self._item.id} passed in an earlier run, so it needs no session."))
        verdict = verify_again(self._run, self._project, self._item, change)
        return Outcome(verdict.change, verdict.failure)

    def _attempt(self) -> Outcome:
        run, item, base = self._run, self._item, self._run.steering.head
        brief, kept = brief_for(self._repository, self._project, item, base)
        run.budget.check_iterations()
        run.budget.check()
        run.budget.iterations += 1
        run.emit(AttemptStarted(item.id, item.title, self._number, self._project.plan.counts))
        prepare(self._commands, self._project, kept or Change(base, base))
        try:
            return attempt(brief, self._number, base, self._commands, run.sessions)
        except BaseException:  # a limit, a fault or Ctrl-C: the work so far has been paid for
            self._keep_for_later(Change(base, run.workspace.snapshot()))
            raise

    def _land(self, outcome: Outcome) -> Outcome:
        """What is left to do afterwards."""
        try:
            landing = land(self._run, self._item, self._shown, outcome.change, outcome.discovered)
        except BaseException as error:
            self._keep_for_later(outcome.change, verified=True)
            if isinstance(error, Collision):
                raise NeedsPerson(
                    f"The change for {self._item.id} passed, but {error}. Commit or stash your work and run "
                    "`ralphkit build` again: the change will land without a new session."
                ) from None
            raise
        if isinstance(landing, Outdated):
            self._keep_for_later(outcome.change)
            self._run.emit(Notice(f"{landing.reason}, so it did not land. That costs no attempt."))
            return outcome
        if landing.failure:
            return Outcome(landing.change, landing.failure, discovered=outcome.discovered)
        forget_progress(self._repository, self._item)
        return Outcome(landing.change)

    def _fail(self, change: Change, failure: Failure) -> Failure | None:
        item, last = self._item, self._progress.failure
        ref = self._keep(change)
        self._run.emit(AttemptFailed(item.id, self._number, failure.stage, failure.reason, failure.detail, ref))
        if self._number >= self._project.settings.limits.attempts:
            ending = f": {last_line(failure.detail)}" if failure.detail else ""
            self._block(f"after {plural(self._number, 'attempt')}, {failure.reason}{ending}", ref)
            return failure
        # The same failure twice is a dead end, unless time ran out on work that was getting on.
        dead_end = last is not None and last.signature == failure.signature and failure.stage != "session"
        progress = replace(self._progress, attempts=self._number, failure=failure, verified_as=None)
        save_progress(self._repository, item, replace(progress, ref=None if dead_end else ref))
        return None

    def _block(self, reason: str, ref: str | None) -> None:
        block(self._run, self._item, reason, ref)
        forget_progress(self._repository, self._item)

    def _keep_for_later(self, change: Change, verified: bool = False) -> None:
        verified_as = self._asked_for if verified else None
        progress = replace(self._progress, ref=self._keep(change), verified_as=verified_as)
        save_progress(self._repository, self._item, progress)

    def _keep(self, change: Change) -> str | None:
        return keep(self._repository, self._item, without_forbidden(self._repository, self._project, change))
