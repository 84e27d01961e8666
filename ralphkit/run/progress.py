"""Saves where the work on an unfinished item stands, so that its next attempt goes on from there, in any run."""

from enum import StrEnum

import msgspec

from ralphkit.project.account import Account
from ralphkit.project.drift.lock import item_digest
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.conflicts import Conflicts
from ralphkit.session.budget import Spent
from ralphkit.workspace.failure import Failure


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
    # This is what the builders of the kept change have said of it.
    account: Account = Account()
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
    # The work belongs to this branch and this plan. A release that did not record them left both empty.
    branch: str = ""
    plan: str = ""
    conflicts: Conflicts = Conflicts()
    # These are the ids of the other items that are being built with this one. The progress is then the whole group's.
    group: tuple[str, ...] = ()
    format: int = 1


def asked_for(project: Project, *items: Item) -> str:
    """Return a fingerprint of the items and of the spec sections that they cite."""
    sections = project.specs.cited(project.plan.all_values(items, "spec"))
    return " ".join([*map(item_digest, items), *(section.fingerprint for section in sections)])
