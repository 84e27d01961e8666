"""Manages the user's checkout during a run, where people edit the steering files and the runner moves the branch."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import RLock
from typing import NamedTuple, TypeVar

from ralphkit.errors import InputError, NeedsPerson
from ralphkit.events import Emit, Notice, Remark
from ralphkit.keys import keys_in
from ralphkit.project.commit_messages import housekeeping_message, revert_trailers
from ralphkit.project.drift.lock import LOCK_FILE, Lock, item_digest
from ralphkit.project.drift.records import lock_after_revert
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.signs import forget_own_signs
from ralphkit.project.specs.table import with_code_paths
from ralphkit.project.trailers import with_project
from ralphkit.run.branch import Branch, CheckoutChanged
from ralphkit.run.neighbours import CheckoutLock
from ralphkit.run.reloading import Reloader, Validate
from ralphkit.run.ticks import Ticks
from ralphkit.session.budget import Budget
from ralphkit.system.git.footprint import Footprint
from ralphkit.system.git.repository import Change, CheckoutStatus, Repository
from ralphkit.system.git.unwatched import edited_among, watched_again
from ralphkit.system.process.halt import Halt
from ralphkit.text import listing, plural

_MOST_RACES = 4

T = TypeVar("T")


class _Tick(NamedTuple):
    digest: str
    # These are the files of the item's code.
    paths: Sequence[str]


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
        self._repository, self._branch = repository, Branch(repository, self.branch)
        # The plan's path is fixed here, so that another plan file that turns up during the run does not stop it.
        overrides = replace(overrides, default_plan=project.plan.path)
        self._checkout_lock = CheckoutLock(repository, halt, emit)
        self._reloader = Reloader(repository, self._branch, overrides, budget, self._checkout_lock, emit)
        self._emit = emit
        # This has each item that this run has ticked, by id, so that a lost tick can be put back.
        self._ticked: dict[str, _Tick] = {}
        self._has_checked_ticks = False
        self._one_job_at_a_time = RLock()
        # Inside `in_one_move`, this holds the new texts of the steering files that are private. Outside, it is None.
        self._private_texts: dict[str, str] | None = None

    def transact(self, step: Callable[[], T]) -> T:
        """Run `step`, which syncs and then commits, and run it again if the user changed the checkout in between."""
        with self._one_job_at_a_time, self._checkout_lock.taken():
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
        self.project, self._status = self._reloader.reload(self.project, self.head, validate)
        edited, has_moved = self._edits_to_take_in(), self._status.head != self.head
        # Only a person can part a tick from its code, so there is nothing to check while the runner works alone.
        if are_ticks_in_doubt := edited or has_moved or not self._has_checked_ticks:
            self._has_checked_ticks = False
            if problem := Ticks(self._repository, self.project, self._status).parted_from_their_code():
                self._branch.require_unchanged(self._status)
                raise NeedsPerson(problem)
        if has_moved:
            self._forget_ticks_with_changed_code()
        if edited:
            self._take_in(edited)
            self.project, self._status = self._reloader.reload(self.project, self._status.head, validate)
        self.head = self._status.head
        if are_ticks_in_doubt:
            self._reopen(Ticks(self._repository, self.project, self._status).without_code())
            self._has_checked_ticks = True
        self._follow_moves()
        if lost := self._lost_ticks():
            ids = listing([item.id for item in lost])
            self.commit_plan(self.project.plan.format.tick(self.project.plan, lost), f"tick {ids} again")
            self._emit(Notice(f"An older copy of the plan was saved over the tick of {ids}. Put the tick back."))
        return self.project

    def _edits_to_take_in(self) -> list[str]:
        """Return the steering files to commit. Specs, plan and lock must agree, so they go even if unwatched."""
        project = self.project
        together = (project.plan.path, LOCK_FILE, *project.specs.paths) if project.unwatched_files else ()
        unwatched = edited_among(self._repository.git, project.unwatched_files, together)
        return list(filter(self._is_taken_in, sorted({*self._status.uncommitted, *unwatched})))

    def _is_taken_in(self, path: str) -> bool:
        return self.project.is_steering(path) and path not in self.project.private_files

    def _take_in(self, edited: Sequence[str]) -> None:
        self._refuse_keys(edited)
        self._branch.require_unchanged(self._status)
        unwatched = {path: file for path, file in self.project.unwatched_files.items() if path in edited}
        with watched_again(self._repository.git, unwatched):
            message = self.own_message(f"take in edits to {listing(edited, 3)}")
            self._branch.commit_files(edited, with_project(self._repository, message))
        forget_own_signs(self._repository)
        self._emit(Notice(f"Committed your edits to {listing(edited)}. They apply from the next session."))

    def _reopen(self, lost: Mapping[Item, Sequence[Footprint]]) -> None:
        """Open the items whose code has gone, and take their files out of the lock."""
        if not lost:
            return
        project, ids = self.project, [item.id for item in lost]
        by_commit = defaultdict[str, list[Item]](list)
        for item, footprints in lost.items():
            by_commit[footprints[0].commit].append(item)
        for group in by_commit.values():
            undone, plan = [edit.reversed() for edit in lost[group[0]][0].edits.values()], project.plan
            for item in group:
                plan = plan.format.reopen(plan, plan.by_id[item.id])
            project = project.with_plan(plan, lock_after_revert(project, group, undone))
        commits = dict.fromkeys(each.commit for footprints in lost.values() for each in footprints)
        message = self.own_message(
            f"reopen {listing(ids)}, whose code is gone", revert_trailers(project.plan, commits, ids)
        )
        with self.in_one_move():
            before = self.head
            self.publish(before, project.plan, project.lock, message)
            if self.head == before:  # The plan is private, but the message is needed for a tick by hand to hold.
                self.head = self._repository.commit(Change.at(before), with_project(self._repository, message))
        for id in ids:
            self._ticked.pop(id, None)
            text = "Its code was reverted or reset away, so it is open again. To do without the code, tick it yourself."
            self._emit(Remark("reopened", id, text))

    def _follow_moves(self) -> None:
        sections, files = self.project.moves, {} if self.project.loop_files else self.project.renames
        if moves := {**sections, **files}:
            what = plural(len(sections), "moved section") if sections else plural(len(files), "renamed file")
            self.commit_plan(self.project.plan, f"follow {what}")
            self._emit(Notice(f"Followed {listing([f'{old} to {new}' for old, new in moves.items()], 2)}."))

    def _forget_ticks_with_changed_code(self) -> None:
        """Stop guarding the ticks whose code the user's commits have touched. If they open those, they mean it."""
        changed = set(self._repository.changed_files(self.head, self._status.head)) if self._ticked else set()
        self._ticked = {id: tick for id, tick in self._ticked.items() if tick.paths and changed.isdisjoint(tick.paths)}

    def own_message(self, title: str, body: str = "") -> str:
        """Return the message for a commit that holds no item's work, in the form that the settings ask for."""
        return housekeeping_message(self.project.settings.commit.subject, title, body)

    def commit_plan(
        self,
        plan: Plan,
        subject: str,
        written: Iterable[str] = (),
        lock: Lock | None = None,
        ticked: Sequence[Item] = (),
        body: str = "",
    ) -> None:
        """Commit the plan and the lock, with no change to the code. `written` and `ticked` are as in `publish`."""
        self.publish(self.head, plan, lock or self.project.lock, self.own_message(subject, body), written, ticked)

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
        code = before.code_among(self._repository.changed_files(self.head, tree)) if ticked else []
        self.commit(tree, message, {**own, **(files or {})})
        self._ticked |= {item.id: _Tick(item_digest(item), code) for item in ticked}
        specs = replace(before.specs, readme=replace(readme, text=table))
        self.project = replace(before.with_plan(plan, lock), specs=specs)

    def commit(self, tree: str, message: str, files: Mapping[str, str]) -> None:
        """Commit `tree` with the steering files in `files`. One that is private is only written to the checkout."""
        repository = self._repository
        private = {
            *repository.ignored_among(repository.possibly_untracked(files, self._status)),
            *self.project.private_files,
        }
        with self.in_one_move() as to_write:
            to_write |= {name: files[name] for name in files if name in private}
            whole = repository.tree_with(tree, {name: files[name] for name in files if name not in private})
            if repository.changed_files(self.head, tree) or repository.changed_files(self.head, whole):
                self.head = repository.commit(Change(self.head, whole), with_project(repository, message))

    @contextmanager
    def in_one_move(self) -> Iterator[dict[str, str]]:
        """Move the branch once, to the last of the commits that the block makes, or not at all after an error.

        The dict that is yielded takes the new texts of private files, which are written with the move.
        """
        if self._private_texts is not None:
            yield self._private_texts
            return
        project, head, ticked, self._private_texts = self.project, self.head, dict(self._ticked), {}
        try:
            yield self._private_texts
            self._branch.move(head, self.head, self._private_texts, self._status, self._is_taken_in)
        except BaseException:
            self.project, self.head, self._ticked = project, head, ticked
            raise
        finally:
            self._private_texts = None

    def _refuse_keys(self, paths: Sequence[str]) -> None:
        for path in paths:
            if (self._repository.root / path).is_file() and keys_in((self._repository.root / path).read_bytes()):
                raise InputError(path, None, "this file holds a secret key, and would be committed. Take the key out.")

    def _lost_ticks(self) -> list[Item]:
        """Return the items that this run has ticked and that are open again, as when an older plan was saved."""
        opened = (item for item in self.project.plan.items if item.state == State.OPEN and item.id in self._ticked)
        return [item for item in opened if self._ticked[item.id].digest == item_digest(item)]
