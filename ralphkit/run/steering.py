"""Manages the user's checkout during a run, where people edit the steering files and the runner moves the branch."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from os.path import lexists
from threading import RLock
from typing import TypeVar

from msgspec.structs import asdict

from ralphkit.errors import InputError, NeedsPerson, RalphkitError
from ralphkit.events import Emit, Notice, Waiting
from ralphkit.keys import keys_in
from ralphkit.project.drift.lock import LOCK_FILE, Lock, item_digest
from ralphkit.project.plan.checks import require_items
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.settings.values import Duration
from ralphkit.project.specs.table import with_code_paths
from ralphkit.sandbox.choice import sandbox_for
from ralphkit.session.budget import Budget
from ralphkit.system.git.checkout_move import Move, recording_move
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Change, CheckoutStatus, Repository
from ralphkit.system.process.halt import Halt
from ralphkit.text import duration, listing, plural

# This starts the subject of every commit that holds no item's work.
HOUSEKEEPING_PREFIX = "ralphkit: "
_POLL_SECONDS = 0.5
_MOST_RACES = 4

T = TypeVar("T")
Validate = Callable[[Project], None]


class UncommittedWorkInTheWay(NeedsPerson):
    """Says that a commit would overwrite what the user has not committed."""


class CheckoutChanged(RalphkitError):
    """Says that the user saved a steering file or committed while the runner was making a commit."""

    def __init__(self) -> None:
        super().__init__(
            "The checkout keeps changing under the runner, or .git/index.lock is stale. "
            "Let `git status` settle, then run this again."
        )


def current_branch(repository: Repository) -> str:
    """Return the name of the checkout's branch, or raise if commits cannot land on it now."""
    if operation := repository.operation_under_way():
        raise RalphkitError(f"A git {operation} is under way. Finish it, or run `git {operation} --abort`.")
    head, branch = repository.position()
    if not head:
        raise RalphkitError("This repository has no commit yet, and agents see only committed code. Make one.")
    if not branch:
        raise RalphkitError("HEAD is detached, so commits have nowhere to land. Run `git switch -c NAME`.")
    return branch


def _overlap(one: str, other: str) -> bool:
    """Say whether two paths are the same, or one is a file where the other needs a folder."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def _changes_that_no_commit_shows(old: Project, new: Project) -> Iterator[str]:
    """Yield notices of edits to the signs that git ignores, and of changes to the limits."""
    if ignored := [
        sign.path for sign in new.signs if sign.path in new.ignored_steering_files and sign not in old.signs
    ]:
        yield f"Read your edits to {listing(ignored)}. They hold from the next session."
    before, now = (asdict(project.settings.limits) for project in (old, new))
    shown = {name: duration(it) if isinstance(it, Duration) else it or "none" for name, it in now.items()}
    if limits := [f"{name}: {shown[name]}" for name in now if now[name] != before[name]]:
        yield f"The limits now have {listing(limits)}."


class Steering:
    """Reads the steering files (specs, plan, lock, signs, prompts and settings), and makes all of a run's commits."""

    def __init__(
        self,
        repository: Repository,
        status: CheckoutStatus,
        project: Project,
        overrides: Overrides,
        budget: Budget,
        halt: Halt,
        emit: Emit,
    ) -> None:
        self._status = status
        self.project, self.head, self.branch = project, self._status.head, self._status.branch
        self._repository = repository
        # The plan's path is fixed here, so that another plan file that turns up during the run does not stop it.
        self._overrides = replace(overrides, default_plan=project.plan.path)
        self._budget, self._halt = budget, halt
        self._emit = emit
        # This has the digest of each item that this run has ticked, by id, so that a lost tick can be put back.
        self._ticked: dict[str, str] = {}
        self._one_job_at_a_time = RLock()
        # Inside `in_one_move`, this holds the new texts of the steering files that git ignores. Outside, it is None.
        self._ignored_texts: dict[str, str] | None = None

    def transact(self, step: Callable[[], T]) -> T:
        """Run `step`, which syncs and then commits, and run it again if the user changed the checkout in between."""
        with self._one_job_at_a_time:
            for _ in range(_MOST_RACES):
                with suppress(CheckoutChanged):
                    return step()
            return step()

    def snapshot(self, validate: Validate = lambda _: None) -> tuple[Project, str]:
        """Sync, and return the project together with the commit that it belongs to."""
        return self.transact(lambda: (self._sync(validate), self.head))

    def sync(self, validate: Validate = lambda _: None) -> Project:
        """Read the steering files anew, wait until they are valid, and commit people's edits to them."""
        return self.snapshot(validate)[0]

    def _sync(self, validate: Validate) -> Project:
        self._load_when_valid(validate)
        self._require_on(self._status.branch)
        if edited := list(filter(self.project.is_steering, self._status.uncommitted)):
            self._refuse_keys(edited)
            # An empty move is recorded, so that git's lock files are cleared if the run is killed here.
            with recording_move(self._repository, Move("", "")):
                self._repository.commit_files(edited, f"{HOUSEKEEPING_PREFIX}take in edits to {listing(edited, 3)}")
            self._status = self._repository.status()
            self._emit(Notice(f"Committed your edits to {listing(edited)}. They hold from the next session."))
        self.head = self._status.head
        if moves := self.project.moves:
            self.commit_plan(self.project.plan, f"follow {plural(len(moves), 'moved section')}")
            self._emit(Notice(f"Followed {listing([f'{old} to {new}' for old, new in moves.items()], 2)}."))
        if lost := self._lost_ticks():
            ids = listing([item.id for item in lost])
            self.commit_plan(self.project.plan.format.tick(self.project.plan, lost), f"tick {ids} again")
            self._emit(Notice(f"An older copy of the plan was saved over the tick of {ids}. Put the tick back."))
        return self.project

    def commit_plan(
        self,
        plan: Plan,
        subject: str,
        written: Iterable[str] = (),
        lock: Lock | None = None,
        ticked: Sequence[Item] = (),
    ) -> None:
        """Commit the plan and the lock, with no change to the code. `written` and `ticked` are as in `publish`."""
        self.publish(self.head, plan, lock or self.project.lock, HOUSEKEEPING_PREFIX + subject, written, ticked)

    def publish(
        self,
        tree: str,
        plan: Plan,
        lock: Lock,
        message: str,
        written: Iterable[str] = (),
        ticked: Sequence[Item] = (),
        files: Mapping[str, str] | None = None,
    ) -> None:
        """Move the branch to one new commit of `tree` with the plan, the lock and `files`.

        `written` has the ids of the items that an agent has just written, and `ticked` the items that this commit
        ticks.
        """
        before, readme = self.project, self.project.specs.readme
        lock = lock.updated_for(before.plan).updated_for(plan, written)
        table = with_code_paths(readme, before.lock, lock) if before.specs.can_commit_readme else readme.text
        own = {plan.path: plan.text, LOCK_FILE: lock.to_json()} | ({readme.path: table} if table != readme.text else {})
        self.commit(tree, message, {**own, **(files or {})})
        self._ticked |= {item.id: item_digest(item) for item in ticked}
        specs = replace(before.specs, readme=replace(readme, text=table))
        self.project = replace(before.with_plan(plan, lock), specs=specs)

    def commit(self, tree: str, message: str, files: Mapping[str, str]) -> None:
        """Commit `tree` with the steering files in `files`. One that git ignores is only written to the checkout."""
        repository = self._repository
        ignored = repository.ignored_among(repository.possibly_untracked(files, self._status))
        with self.in_one_move() as to_write:
            to_write |= {name: files[name] for name in ignored}
            whole = repository.tree_with(tree, {name: files[name] for name in files if name not in ignored})
            if repository.changed_files(self.head, tree) or repository.changed_files(self.head, whole):
                self.head = repository.commit(Change(self.head, whole), message)

    @contextmanager
    def in_one_move(self) -> Iterator[dict[str, str]]:
        """Move the branch once, to the last of the commits that the block makes, or not at all after an error.

        The dict that is yielded takes the new texts of files that git ignores, which are written with the move.
        """
        if self._ignored_texts is not None:
            yield self._ignored_texts
            return
        project, head, ticked, self._ignored_texts = self.project, self.head, dict(self._ticked), {}
        try:
            yield self._ignored_texts
            self._move(head, self.head, self._ignored_texts)
        except BaseException:
            self.project, self.head, self._ticked = project, head, ticked
            raise
        finally:
            self._ignored_texts = None

    def _move(self, old: str, new: str, ignored: dict[str, str]) -> None:
        """Fast-forward the checkout from `old` to `new`, and write the files in `ignored`."""
        repository = self._repository
        edits = repository.edits(Change(old, new), renames=False)
        in_the_way = [edit.path for edit in edits if not edit.old_blob and lexists(repository.root / edit.path)]
        head, branch = repository.position()
        self._require_on(branch)
        if head != old:
            raise CheckoutChanged
        try:
            with recording_move(repository, Move(old, new, (*self._status.uncommitted, *in_the_way), ignored)):
                repository.fast_forward(new)
        except GitError as error:
            # An editor's own git call may hold the index's lock for a moment.
            if "index.lock" in str(error) and "File exists" in str(error):
                time.sleep(_POLL_SECONDS)
                raise CheckoutChanged from None
            status = repository.status()
            private = sorted({*status.uncommitted, *(path.rstrip("/") for path in status.ignored)})
            in_the_way = [path for path in private if any(_overlap(path, edit.path) for edit in edits)]
            if status.head != old or any(map(self.project.is_steering, in_the_way)):
                raise CheckoutChanged from None
            if in_the_way:
                raise UncommittedWorkInTheWay(f"it would overwrite your uncommitted {listing(in_the_way)}") from None
            raise

    def _load_when_valid(self, validate: Validate) -> None:
        """Load the project. While a steering file has a fault, say so and wait for the user to mend it."""
        complaint = None
        while True:
            try:
                self._status = self._repository.status()
                project = Project.load(self._repository, self._overrides, self._status)
                sandbox_for(project.settings, self._repository.root)
                if self.project.has_lock and not project.has_lock:
                    raise InputError(LOCK_FILE, None, f"this file has gone. Run `git restore {LOCK_FILE}`.")
                if self.project.plan.items:
                    require_items(project.plan)
                validate(project)
            except InputError as error:
                if str(error) != complaint:
                    complaint = str(error)
                    self._emit(Waiting(f"{complaint}\nThe run goes on when you have mended that.", None))
                self._budget.check()
                self._budget.check_stop()
                self._halt.sleep(_POLL_SECONDS)
            else:
                for change in _changes_that_no_commit_shows(self.project, project):
                    self._emit(Notice(change))
                self.project, self._budget.limits = project, project.settings.limits
                return

    def _refuse_keys(self, paths: Sequence[str]) -> None:
        for path in paths:
            if (self._repository.root / path).is_file() and keys_in((self._repository.root / path).read_bytes()):
                raise InputError(path, None, "this file holds a secret key, and would be committed. Take the key out.")

    def _require_on(self, branch: str) -> None:
        if operation := self._repository.operation_under_way():
            raise NeedsPerson(f"A git {operation} began in the checkout. Finish it, then run this again.")
        if branch != self.branch:
            raise NeedsPerson(f"The checkout left the branch `{self.branch}`. Switch back, then run this again.")

    def _lost_ticks(self) -> list[Item]:
        """Return the items that this run has ticked and that are open again, as when an older plan was saved."""
        items = self.project.plan.items
        return [item for item in items if item.state == State.OPEN and self._ticked.get(item.id) == item_digest(item)]
