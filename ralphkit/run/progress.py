"""Where work on an unfinished item stands, so that its next attempt goes on from there, in any run."""

from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

import msgspec

from ralphkit.project.drift.lock import item_digest
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.replay import replay
from ralphkit.session.budget import Spent
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.notes import load_note, save_note
from ralphkit.text import one_line
from ralphkit.workspace.failure import Failure

KEPT = "refs/ralphkit/"


class Appeal(StrEnum):
    OPEN = "open"
    DUE = "due"
    SPENT = "spent"


class Progress(msgspec.Struct, frozen=True):
    # A new plan can give an old label to other work.
    wording: str
    attempts: int = 0
    spent: Spent = Spent()
    failure: Failure | None = None
    # The last session's last words, and the oracle's.
    said: str = ""
    advice: str = ""
    # The kept change. The next attempt starts from it, unless the same failure has come twice.
    ref: str | None = None
    is_stuck: bool = False
    # While the item asks for just this, the kept change is verified without a session.
    verify_as: str | None = None
    # And without another review.
    reviewed_as: str | None = None
    appeal: Appeal = Appeal.OPEN
    # An agent that ticks boxes against its orders is not believed when it ticks one on appeal.
    ticked_itself: bool = False
    # A grant is of use only to a session that knows of it.
    extra_attempts: int = 0
    hints: tuple[str, ...] = ()
    format: int = 1


def asked_for(project: Project, item: Item) -> str:
    sections = project.specs.cited(project.plan.inherited(item, "spec"))
    return " ".join([item_digest(item), *(section.fingerprint for section in sections)])


def load_progress(repository: Repository, item: Item) -> Progress:
    saved = load_note(progress_file(repository, item.id), Progress)
    return saved if saved and saved.wording == item.wording else Progress(item.wording)


def save_progress(repository: Repository, item: Item, progress: Progress) -> None:
    save_note(progress_file(repository, item.id), progress)


def forget_progress(repository: Repository, item: Item) -> None:
    progress_file(repository, item.id).unlink(missing_ok=True)


def keep_change(repository: Repository, item: Item, change: Change) -> str | None:
    """The ref that now holds `change`, unless it is empty."""
    if not repository.changed_files(change.base, change.tree):
        return None
    ref = f"{KEPT}{item.id}/{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    repository.keep(ref, change, f"Kept from an attempt at {item.id}: {one_line(item.title)}\n")
    return ref


def last_kept(repository: Repository, id: str) -> str | None:
    return max(repository.refs(f"{KEPT}{id}/"), default=None)


def kept_change_on(repository: Repository, progress: Progress, head: str) -> Change | None:
    """The kept change on top of `head`, if there is one and it still applies."""
    kept = repository.kept(progress.ref)
    return replay(repository, kept, head) if kept else None


def progress_file(repository: Repository, id: str) -> Path:
    return StateFolder(repository.root).path / "progress" / f"{id}.json"
