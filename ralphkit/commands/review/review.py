"""Defines `Review`, which lists what there is to review and carries out a person's choices."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ralphkit.commands.retry import retry_item
from ralphkit.commands.revert import revert
from ralphkit.commands.review.details import Details, details_of
from ralphkit.commands.review.queue import ReviewQueue
from ralphkit.errors import RalphkitError
from ralphkit.events import Event, Notice, Remark, RunFinished
from ralphkit.journal.landed_changes import LandedChange
from ralphkit.journal.reader import Journal
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.seen import note_seen
from ralphkit.text import plural


@dataclass(frozen=True)
class Place:
    """Tells where a change stands among those that a page steps through. `number` counts from 1."""

    number: int
    count: int
    previous: LandedChange | None
    next: LandedChange | None
    # This is the first other unseen change after it, or else before it.
    next_unseen: LandedChange | None


class Review(ReviewQueue):
    """Adds to the queue all that a person reads about a change, and what they can do with it."""

    def __init__(self, repository: Repository, project: Project | None = None, journal: Journal | None = None) -> None:
        self.project = project or Project.load(repository)
        super().__init__(repository, self.project.plan, journal)

    def changes(self, item: str | None, since: str | None) -> list[LandedChange]:
        """Return the changes of an item, or those since a commit, or else the unseen ones."""
        if item:
            return self.changes_of_item(item)
        return self.changes_since(since) if since else self.unseen

    @cached_property
    def other_remarks(self) -> list[Remark]:
        """Return the unseen remarks that no change under review shows, such as those on flaky tests."""
        shown = {remark for change in self.unseen if change.record for remark in change.record.remarks}
        return [remark for remark in self.unseen_remarks if remark not in shown and remark.kind != "proposal"]

    @property
    def newest(self) -> str:
        """Return the time of the newest thing that is unseen, or an empty string if there is none."""
        records = filter(None, (change.record for change in self.unseen))
        return max([*(each.time for each in records), *(each.time for each in self.other_remarks)], default="")

    def details_of(self, change: LandedChange) -> Details:
        return details_of(self.repository, self.project, change)

    def place_of(self, change: LandedChange) -> Place:
        changes = self.round if change in self.round else [change, *self.round]
        before, after = changes[: changes.index(change)], changes[changes.index(change) + 1 :]
        unseen = (each for each in (*after, *before) if each.key not in self.seen)
        previous, following = next(reversed(before), None), next(iter(after), None)
        return Place(len(before) + 1, len(changes), previous, following, next(unseen, None))

    def done_items(self, change: LandedChange) -> list[str]:
        """Return the ids of the change's items that can be sent back or reverted."""
        return [item.id for item in change.items_in(self.project.plan) if item.state == State.DONE]

    def mark_seen(self, changes: Iterable[LandedChange], remarks: Iterable[Remark] = ()) -> str:
        keys, times = [change.key for change in changes], [remark.time for remark in remarks]
        note_seen(self._state, [*keys, *times])
        self.seen.update(keys)
        counts = [plural(len(keys), "change")] * bool(keys) + [plural(len(times), "remark")] * bool(times)
        return f"Marked {' and '.join(counts)} as seen." if counts else "Nothing is unseen."

    def send_back(self, change: LandedChange, id: str, note: str) -> str:
        """Reopen one of a change's items with a note for its next session. Its code stays."""
        if not note.strip():
            raise RalphkitError("The note has no text. Say what the next session should change.")
        said = retry_item(self.repository, self._done_item(change, id), note, resume=False)
        self.mark_seen([change])
        return said

    def revert(self, change: LandedChange) -> str:
        events: list[Event] = []
        revert(self.repository, self._done_item(change), events.append)
        self.mark_seen([change])
        ending = (each.message for each in events if isinstance(each, RunFinished))
        return " ".join([*ending, *(each.text for each in events if isinstance(each, Notice))])

    def _done_item(self, change: LandedChange, id: str = "") -> str:
        if found := [each for each in self.done_items(change) if id in ("", each)]:
            return found[0]
        raise RalphkitError(
            f"The plan has no done item{f' {id}' if id else ''} for this change. "
            f"`git revert {change.commit[:12]}` takes the change out."
        )
