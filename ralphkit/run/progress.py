"""Saves where the work on an unfinished item stands, so that its next attempt goes on from there, in any run."""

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

# The refs that hold kept changes start with this.
KEPT_REF_PREFIX = "refs/ralphkit/"


class Appeal(StrEnum):
    """Says whether an item's one appeal is still available, comes next, or has been used."""

    OPEN = "open"
    DUE = "due"
    SPENT = "spent"


class Progress(msgspec.Struct, frozen=True):
    # This is the item's normalised title. It is compared on loading, as a new plan can give an old label to other work.
    wording: str
    attempts: int = 0
    spent: Spent = Spent()
    failure: Failure | None = None
    # These are the last session's last message, and the oracle's advice.
    said: str = ""
    advice: str = ""
    # This ref holds the kept change. The next attempt starts from it, unless the item is stuck.
    ref: str | None = None
    # This is true when the same failure has come twice in a row, and the next attempt should start afresh.
    is_stuck: bool = False
    # While `asked_for` still returns this, the kept change is verified without a session.
    verify_as: str | None = None
    # While `asked_for` still returns this, the kept change needs no second review.
    reviewed_as: str | None = None
    appeal: Appeal = Appeal.OPEN
    # This is true if a builder has ticked a box against its orders. A tick on appeal is then not believed.
    ticked_itself: bool = False
    # These attempts come on top of the limit, so that a session can use a new `rewrites` grant or a person's hint.
    extra_attempts: int = 0
    hints: tuple[str, ...] = ()
    format: int = 1


def asked_for(project: Project, item: Item) -> str:
    """Return a fingerprint of the item and of the spec sections that it cites."""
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
    """Store a change under a new ref, and return the ref, or None if the change is empty."""
    if not repository.changed_files(change.base, change.tree):
        return None
    ref = f"{KEPT_REF_PREFIX}{item.id}/{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    repository.keep(ref, change, f"Kept from an attempt at {item.id}: {one_line(item.title)}\n")
    return ref


def last_kept(repository: Repository, id: str) -> str | None:
    """Return the ref of the item's newest kept change, if it has any."""
    return max(repository.refs(f"{KEPT_REF_PREFIX}{id}/"), default=None)


def kept_change_on(repository: Repository, progress: Progress, head: str) -> Change | None:
    """Return the kept change on top of `head`, if there is one and it still applies."""
    kept = repository.kept(progress.ref)
    return replay(repository, kept, head) if kept else None


def progress_file(repository: Repository, id: str) -> Path:
    return StateFolder(repository.root).path / "progress" / f"{id}.json"
