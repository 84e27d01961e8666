"""Writes and reads the `Ralph-` trailers that say which item and sections a commit was made for."""

from collections.abc import Iterator
from dataclasses import dataclass

from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.system.git.repository import Repository
from ralphkit.text import one_line

SUBJECT_WIDTH = 200
_KEYS = ("Item", "Spec", "Rewrites", "Revert")
_FORM = "%n".join(["%H", "%s", *(f"%(trailers:key=Ralph-{key},valueonly,separator=%x1f)" for key in _KEYS)])


@dataclass(frozen=True)
class Landing:
    """Describes a commit that landed an item, as its trailers tell. `item` is the item's id."""

    commit: str
    subject: str
    item: str
    specs: list[str]
    rewrites: list[str]
    is_reverted: bool


def commit_message(plan: Plan, item: Item) -> str:
    trailers = [f"Ralph-Item: {item.id}", *(f"Ralph-Spec: {ref}" for ref in plan.inherited(item, "spec"))]
    trailers += [f"Ralph-Rewrites: {path}" for path in plan.inherited(item, "rewrites")]
    return "\n".join([one_line(item.title, SUBJECT_WIDTH), "", *trailers, ""])


def landings(repository: Repository, *commits: str) -> Iterator[Landing]:
    """Yield the landings in the history of `commits`, or of HEAD, the latest first."""
    reverted = set()
    for entry in repository.log("--grep=^Ralph-", *commits, "--", form=_FORM):
        commit, subject, item, *lists, reverts = entry.split("\n")
        reverted.add(reverts)
        specs, rewrites = (list(filter(None, each.split("\x1f"))) for each in lists)
        yield from [Landing(commit, subject, item, specs, rewrites, item in reverted)] if item else ()
