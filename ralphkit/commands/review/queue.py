"""Finds what there is to review: the changes that have landed, and the remarks that are about none of them."""

from collections.abc import Collection
from datetime import timedelta
from functools import cache, cached_property

from ralphkit.errors import RalphkitError
from ralphkit.events import Remark
from ralphkit.journal.landed_changes import LandedChange, changes_of, riskiest_first
from ralphkit.journal.reader import Journal
from ralphkit.journal.records import seconds_between
from ralphkit.project.plan.item import State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.trailers import landings, undone_commits
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.seen import read_seen


class ReviewQueue:
    """Lists a plan's landed changes as they are at one moment. It needs no specs, so `status` can afford it."""

    def __init__(self, repository: Repository, plan: Plan, journal: Journal | None = None) -> None:
        self.repository, self._plan, self._state = repository, plan, StateFolder(repository.root)
        self._journal, self.seen = journal or Journal.summary_of(self._state), read_seen(self._state)
        self._records = self._journal.landed.by_commit
        self._unseen_keys = self._records.keys() - self.seen
        self._changes_in = cache(self._read_changes)

    @cached_property
    def unseen(self) -> list[LandedChange]:
        return self.landed_here(self._unseen_keys)

    @cached_property
    def round(self) -> list[LandedChange]:
        """Return all changes of the runs that have unseen ones, or else of the last run that has landed any.

        A page steps through these, so that a change keeps its place when it has been seen.
        """
        return self.landed_here(self._round_of([change.key for change in self.unseen]))

    def landed_here(self, keys: Collection[str]) -> list[LandedChange]:
        """Return the changes with these keys that have landed in this checkout and on this branch, riskiest first."""
        if self._records.keys().isdisjoint(keys):
            return []
        # History is read only back to the start of the round, which in a large repository is much quicker than all
        # of it. So one reading serves all the lists of a page.
        wanted = self._round_of(self._unseen_keys).union(keys)
        oldest = next(key for key in self._records if key in wanted)
        return riskiest_first(it for it in self._changes_in(f"^{oldest}^") if it.record and it.key in keys)

    def all_landed_here(self) -> list[LandedChange]:
        return self.landed_here(self._records)

    def change_with(self, key: str) -> LandedChange | None:
        """Return a change that has landed in this checkout, or None if the branch does not have it any more."""
        return next(iter(self.landed_here({key})), None)

    def changes_since(self, commit: str) -> list[LandedChange]:
        """Return all changes that this branch has and `commit` lacks, seen or not and wherever built."""
        if commit.startswith("-") or not self.repository.has_object(f"{commit}^{{commit}}"):
            raise RalphkitError(f"`{commit}` names no commit. Give --since a branch, a tag or a hash.")
        return riskiest_first(self._changes_in(f"^{commit}"))

    def changes_of_item(self, id: str) -> list[LandedChange]:
        if found := [change for change in self._changes_in() if id in change.ids]:
            return found
        raise RalphkitError(f"Nothing has landed for {id} on this branch. `ralphkit log {id}` shows its attempts.")

    @cached_property
    def unseen_remarks(self) -> list[Remark]:
        """Return the unseen remarks of the last day of work, and each proposal for as long as its item is blocked."""
        remarks = self._journal.remarks_on(self._plan.path)
        latest = {remark.item if remark.kind == "proposal" else str(remark): remark for remark in remarks}
        times = [*(each.time for each in remarks[-1:]), *(each.time for each in self._journal.attempts[-1:])]
        blocked = {item.id for item in self._plan.items if item.state == State.BLOCKED}
        reviewed = {each for key, record in self._records.items() if key in self.seen for each in record.remarks}

        def still_counts(remark: Remark) -> bool:
            if remark.kind == "proposal":
                return remark.item in blocked
            is_recent = seconds_between(remark.time, max(times)) < timedelta(days=1).total_seconds()
            return is_recent and remark not in reviewed and remark.time not in self.seen

        return list(filter(still_counts, latest.values()))

    def _round_of(self, keys: Collection[str]) -> set[str]:
        """Return the keys of all changes from the same runs as these, or else from the last run that landed any."""
        runs = {self._records[key].run for key in keys or list(self._records)[-1:]}
        return {key for key, record in self._records.items() if record.run in runs}

    def _read_changes(self, *bounds: str) -> list[LandedChange]:
        repository, commits = self.repository, ("--ignore-missing", "HEAD", *bounds)
        of_loop = {key: record for key, record in self._records.items() if record.command == "loop"}
        on_the_branch = repository.log("--reverse", *commits, "--", form="%H") if of_loop else []
        found = [
            *changes_of(landings(repository, self._plan, *commits), self._journal.landed),
            *(LandedChange(commit, of_loop[commit]) for commit in on_the_branch if commit in of_loop),
        ]
        undone = undone_commits(repository, *commits)
        return [change for change in found if change.commit not in undone]
