"""Checks against git that each tick of the runner's still has its code.

A tick is the runner's if git knows a landing for its item: on the branch, on another, or in the reflog. Any other box
was ticked by a person, and is taken on trust.
"""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from ralphkit.errors import InputError
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.project.trailers import is_housekeeping
from ralphkit.run.landing_history import INCIDENTAL_FILES, LandedCode, LandingHistory
from ralphkit.system.git.footprint import Footprint
from ralphkit.system.git.repository import Change, CheckoutStatus, Repository
from ralphkit.system.git.searches import commits_touching, message_of
from ralphkit.text import listing


class Ticks:
    """Compares the done items of the plan in the checkout with the code on the branch."""

    def __init__(self, repository: Repository, project: Project, status: CheckoutStatus) -> None:
        self._repository, self._project, self._status, self._head = repository, project, status, status.head
        self._done = [item for item in project.plan.items if item.state == State.DONE]
        self._history = LandingHistory(repository, project, status.head)
        self._ticked_at: dict[str, set[str] | None] = {}

    def parted_from_their_code(self) -> str | None:
        """Say why the plan and the lock must not be committed as they are, and the remedy. Return None if they may."""
        plan, ids, paths = self._project.plan.path, list[str](), set[str]()
        for item in self._done:
            if (code := self._uncommitted_code_of(item)) or self._is_left_over(item):
                ids.append(item.id)
                paths.update(code)
        paths = paths or self._uncommitted_code_in_the_lock() or self._code_of_uncommitted_squash()
        if not (ids or paths):
            return None
        claim = f"{plan} has a tick for {listing(ids)}" if ids else f"{plan} or {LOCK_FILE} tells of new work"
        present = [path for path in sorted(paths) if path in self._status.uncommitted]
        if present:
            return (
                f"{claim}, but its code is not committed: {listing(present)}. `git reset` and `git merge --squash` "
                "leave a checkout like that. Commit it all together, or put it all away with `git stash -u`, then run "
                "this again."
            )
        return (
            f"{claim}, but its code is not on the branch. Bring the code back and commit it all together, or put the "
            "rest away too with `git stash -u`, then run this again."
        )

    def without_code(self) -> dict[Item, list[Footprint]]:
        """Return the done items whose code has been reverted or reset away, each with what had landed for it."""
        lost = (item for item in self._done if self._has_lost_its_code(item))
        return {item: [each.code for each in self._history.of(item)] for item in lost}

    def _has_lost_its_code(self, item: Item) -> bool:
        # A revert that says so counts even if a line or two have outlasted it, unless it has been undone in turn.
        reverts = (each for each in self._history.reverts_of(item) if each.edits and not each.is_gone_from(self._head))
        if any(self._has_stayed_ticked(item, revert.commit) for revert in reverts):
            return True
        for landed in self._landings_that_are_gone(item):
            if self._is_superseded(landed):
                return False
            if not (remover := landed.code.commit_that_removed_it(self._head)):
                if self._was_ticked_without_code(item, landed):
                    return True
            elif self._lives_on(landed, Change(f"{remover}^", remover)):
                return False
            elif self._has_stayed_ticked(item, remover) or self._came_back_with_the_lock(item, landed):
                return True
        return False

    def _landings_that_are_gone(self, item: Item) -> list[LandedCode]:
        """Return the code that an item needs and the branch lacks, whether a person has reworked it or dropped it."""
        own = self._history.of(item)
        if not own or self._is_all_gone(item):
            return own
        # What is left of an earlier try at the item must not hide that its latest has been taken off the branch.
        latest = max(own, key=lambda each: int(each.landing.authored))
        if latest.code.is_gone_from(self._head):
            return [latest] if latest.code.commit_that_removed_it(self._head) else []
        return [each for each in self._history.leftovers_under(item) if each.code.is_gone_from(self._head)]

    def _is_all_gone(self, item: Item) -> bool:
        own = self._history.of(item)
        return bool(own) and all(each.code.is_gone_from(self._head) for each in own)

    def _is_superseded(self, landed: LandedCode) -> bool:
        """Say whether later items have themselves removed most of the code. An amendment is a person's work."""
        code, versions = landed.code, defaultdict(list)
        for other in self._history.of_others(landed.landing.item):
            versions[other.landing.item, other.landing.authored].append(other.code)
        paths = set[str]()
        for each in versions.values():
            overwritten = set.intersection(*map(code.overwritten_by, each))
            # An earlier item may have written the very lines that this one took out.
            if overwritten and not any(self._repository.is_ancestor(it.commit, code.commit) for it in each):
                paths |= overwritten
        return bool(paths) and 2 * code.size(paths) >= code.size(code.edits)

    def _was_ticked_without_code(self, item: Item, landed: LandedCode) -> bool:
        """Say whether this landing's tick has come to the branch alone, as through a rebase that dropped its commit."""
        if self._ticks_at(self._head) is None:  # The plan is never committed, so its ticks stay whatever git does.
            return not self._lives_on(landed, Change.at(self._head))
        if not (ticking := self._commit_that_ticked(item)):
            return False
        message = message_of(self._repository, ticking.tree)
        if "\nRalph-Appeal: " in message:
            return False
        is_by_hand = is_housekeeping(message) and not self._is_in_the_lock(landed)
        is_the_runners = not is_by_hand and ("Ralph-Item: " in message or self._has_runners_traces(landed))
        return is_the_runners and not self._lives_on(landed, ticking)

    def _has_stayed_ticked(self, item: Item, since: str) -> bool:
        later = commits_touching(self._repository, [self._project.plan.path], self._head, f"^{since}")
        return all(self._is_ticked_at(commit, item) for commit in (since, *(commit for commit, _ in later)))

    def _came_back_with_the_lock(self, item: Item, landed: LandedCode) -> bool:
        """Say whether a tick that has been set again since a revert is the old one. A person leaves the lock alone."""
        ticking = self._commit_that_ticked(item) if self._is_in_the_lock(landed) else None
        return bool(ticking and LOCK_FILE in self._repository.changed_files(ticking.base, ticking.tree))

    def _commit_that_ticked(self, item: Item) -> Change | None:
        """Return the commit since which the item has been done, as a change on top of its parent."""
        for commit, parent in commits_touching(self._repository, [self._project.plan.path], self._head):
            if not self._is_ticked_at(parent, item):
                return Change(parent, commit) if self._is_ticked_at(commit, item) else None
        return None

    def _uncommitted_code_of(self, item: Item) -> list[str]:
        """Return the files in which the checkout has code of the item that the branch lacks."""
        is_new = not self._is_ticked_at(self._head, item)
        own = self._history.of(item)
        if not is_new and any(each.is_on_branch for each in own):
            return []
        for code in (each.code for each in own if not each.is_on_branch):
            if not (edited := [path for path in code.edits if path in self._uncommitted]):
                continue
            if is_new and self._is_all_gone(item):
                return edited
            lacking = set(code.missing_from(self._head)).intersection(edited)
            if lacking and (found := lacking.difference(code.missing_from(self._repository.work_tree(edited).tree))):
                return sorted(found)
        return []

    def _is_left_over(self, item: Item) -> bool:
        """Say whether an uncommitted tick is all that a reset has left of a landing."""
        if self._is_ticked_at(self._head, item) or not self._is_all_gone(item):
            return False
        away = (each for each in self._history.of(item) if not each.is_on_branch)
        return any(self._has_runners_traces(each) and not self._is_carried_on(each) for each in away)

    def _is_carried_on(self, landed: LandedCode) -> bool:
        return self._is_superseded(landed) or bool(landed.code.commit_that_removed_it(self._head))

    def _uncommitted_code_in_the_lock(self) -> set[str]:
        """Return the files that an uncommitted lock has as newly built, and the branch does not have like that."""
        if LOCK_FILE not in self._uncommitted or not self._project.has_lock:
            return set()
        blobs, committed = self._repository.blobs(self._head), Lock()
        with suppress(InputError):
            committed = Lock.parse(self._repository.read_blob(blobs[LOCK_FILE])) if LOCK_FILE in blobs else committed
        paths = set()
        for ref, record in Lock.load(self._repository.root).sections.items():
            old = committed.sections.get(ref)
            if not old or old.built != record.built:
                paths |= {path for path, blob in record.paths.items() if blobs.get(path) != blob}
        known = {path for record in committed.sections.values() for path in record.paths}
        return (paths - known) & self._uncommitted

    def _code_of_uncommitted_squash(self) -> set[str]:
        is_squashing = (self._repository.git_dir / "SQUASH_MSG").exists()
        if not (is_squashing and any(not self._is_ticked_at(self._head, item) for item in self._done)):
            return set()
        return set(self._project.code_among(self._uncommitted.difference(self._status.untracked)))

    def _has_runners_traces(self, landed: LandedCode) -> bool:
        """Say whether a tick is this landing's, and not one that a person has set since it was thrown away.

        It is if the lock has the landing's files too, or if nobody has saved the plan since the runner wrote it.
        """
        if self._is_in_the_lock(landed):
            return True
        plan = self._repository.root / self._project.plan.path
        times = (self._history.times.get(each.code.commit, 0) for each in self._history.all if not each.is_on_branch)
        return (
            landed.code.commit in self._history.times
            and plan.exists()
            and plan.stat().st_mtime <= max(times, default=0)
        )

    def _is_in_the_lock(self, landed: LandedCode) -> bool:
        records = [record for record in self._project.lock.sections.values() if landed.landing.item in record.items]
        edits = [edit for edit in landed.code.edits.values() if edit.blob]
        return any(record.paths.get(edit.path) == edit.blob for record in records for edit in edits)

    def _lives_on(self, landed: LandedCode, change: Change) -> bool:
        """Say whether code that `change` has left out is still there in another form, or has only become ignored."""
        code, steering = landed.code, (LOCK_FILE, self._project.plan.path)
        elsewhere = [
            *(f":(exclude,glob)**/{name}" for name in INCIDENTAL_FILES),
            *(f":(exclude,literal){it}" for it in steering),
        ]
        is_ignored = len(self._repository.ignored_among(list(code.edits))) == len(code.edits)
        return is_ignored or code.lives_on_in(change) or code.has_its_names_in(self._head, elsewhere)

    def _is_ticked_at(self, commit: str, item: Item) -> bool:
        ticks = self._ticks_at(commit)
        return item.id in ticks if ticks is not None else self._project.plan.path in self._project.private_files

    def _ticks_at(self, commit: str) -> set[str] | None:
        """Return the ids of the done items in a commit's plan, or None if it has no plan that can be read."""
        plan = self._project.plan
        if commit not in self._ticked_at:
            self._ticked_at[commit] = None
            if plan.path not in self._project.private_files and (blob := self._repository.blobs(commit).get(plan.path)):
                with suppress(InputError):
                    items = plan.format.parse(plan.path, self._repository.read_blob(blob)).items
                    self._ticked_at[commit] = {item.id for item in items if item.state == State.DONE}
        return self._ticked_at[commit]

    @cached_property
    def _uncommitted(self) -> set[str]:
        return set(self._status.uncommitted)
