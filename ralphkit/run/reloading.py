"""Reads the steering files anew during a run, and waits while a person has one of them in an unfit state."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import asdict

from ralphkit.errors import InputError, NeedsPerson
from ralphkit.events import Emit, Notice, WaitEnded, Waiting
from ralphkit.project.drift.findings import refuse_lost_lock
from ralphkit.project.drift.lock import LOCK_FILE
from ralphkit.project.plan.checks import require_items
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.settings.values import Duration
from ralphkit.run.branch import Branch, CheckoutChanged
from ralphkit.run.neighbours import CheckoutLock
from ralphkit.sandbox.choice import sandbox_for
from ralphkit.session.budget import Budget
from ralphkit.system.git.repository import CheckoutStatus, Repository
from ralphkit.system.process.halt import in_a_thread
from ralphkit.system.project_files import ProjectFiles
from ralphkit.text import duration, listing

_POLL_SECONDS = 0.5

Validate = Callable[[Project], None]


@dataclass(frozen=True)
class Reloader:
    repository: Repository
    branch: Branch
    overrides: Overrides
    budget: Budget
    checkout_lock: CheckoutLock
    emit: Emit

    def reload(self, before: Project, head: str, validate: Validate) -> tuple[Project, CheckoutStatus]:
        """Return the project and the checkout's status, once they are valid. The run last saw `before`, at `head`."""
        complaint = None
        while True:
            status, files = self._look()
            self.branch.require_ready(status.branch, before.code_among(status.unmerged))
            try:
                project = self._load(before, head, status, files)
                validate(project)
            except FileNotFoundError:  # Git takes a file away before it writes the new one.
                raise CheckoutChanged from None
            except InputError as error:
                self._end_unless_being_edited(error, head, status)
                if str(error) != complaint:
                    if complaint:
                        self.emit(WaitEnded())
                    complaint = str(error)
                    self.emit(Waiting(f"{complaint}\nThe run goes on when you have mended that.", None))
                self.budget.check()
                self.budget.check_stop()
                self.checkout_lock.sleep(_POLL_SECONDS)
            else:
                if complaint:
                    self.emit(WaitEnded())
                for change in _changes_that_no_commit_shows(before, project):
                    self.emit(Notice(change))
                self.budget.limits = project.settings.limits
                return project, status

    def _look(self) -> tuple[CheckoutStatus, ProjectFiles]:
        """Ask git for the checkout's status, and meanwhile for the files that it leaves out of that."""
        files = ProjectFiles(self.repository.root)
        unwatched, status = in_a_thread(lambda: files.unwatched), self.repository.status()
        unwatched.result()
        return status, files

    def _load(self, before: Project, head: str, status: CheckoutStatus, files: ProjectFiles) -> Project:
        project = Project.load(self.repository, self.overrides, status, files)
        sandbox_for(project.settings, self.repository.root)
        if status.head != head:
            self._end_if_git_took_the_work(before, project, head, status)
        if before.has_lock and not project.has_lock:
            if LOCK_FILE in self.repository.blobs(status.head):
                remedy = f"Run `git restore {LOCK_FILE} --staged --worktree`."
                raise InputError(LOCK_FILE, None, f"this file has gone. {remedy}")
            # Nothing goes with a lock that has no section, as when the commit that added it is reverted.
            if before.lock.sections or not self.repository.is_ancestor(head, status.head):
                self.branch.require_unchanged(status)
                raise NeedsPerson(
                    f"`{self.branch.name}` no longer has {LOCK_FILE}.\n{self._how_to_get_a_lock(project)}"
                )
        if before.plan.items:
            require_items(project.plan)
        return project

    def _end_if_git_took_the_work(self, before: Project, project: Project, head: str, status: CheckoutStatus) -> None:
        """Raise NeedsPerson if the branch has moved from `head` to a commit that has no plan, or no specs."""
        gone = [before.plan.path] * bool(before.plan.items and not project.plan.items and project.is_unplanned)
        gone += [f"{before.specs.folder}/"] * bool(before.specs.files and not project.specs.files)
        if gone and not any(path.startswith(tuple(gone)) for path in status.uncommitted):
            self.branch.require_unchanged(status)
            remedy = (
                f"Bring that back, as with `git restore --source {head[:12]} {shlex.join(gone)}`, and run this again."
            )
            raise NeedsPerson(f"`{self.branch.name}` has moved to a commit without {listing(gone)}. {remedy}")

    def _how_to_get_a_lock(self, project: Project) -> str:
        try:
            refuse_lost_lock(self.repository, project)
        except InputError as error:
            return str(error)
        return "Run this again, and today's specs become the baseline for drift."

    def _end_unless_being_edited(self, error: InputError, head: str, status: CheckoutStatus) -> None:
        """Raise NeedsPerson if git has caused the fault, as by a reset. Nobody may be there to mend it all night."""
        is_from_a_reset = error.file not in status.uncommitted and not self.repository.is_ancestor(head, status.head)
        if status.unmerged or is_from_a_reset:
            self.branch.require_unchanged(status)
            raise NeedsPerson(f"Git has changed the checkout under the run.\n{error}") from None


def _changes_that_no_commit_shows(old: Project, new: Project) -> Iterator[str]:
    """Yield notices of edits to the private signs, and of changes to the limits."""
    if private := [sign.path for sign in new.signs if sign.path in new.private_files and sign not in old.signs]:
        yield f"Read your edits to {listing(private)}. They apply from the next session."
    before, now = (asdict(project.settings.limits) for project in (old, new))
    shown = {name: duration(it) if isinstance(it, Duration) else it or "none" for name, it in now.items()}
    if limits := [f"{name}: {shown[name]}" for name in now if now[name] != before[name]]:
        yield f"The limits now have {listing(limits)}."
