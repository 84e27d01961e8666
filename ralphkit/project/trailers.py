"""The trailers by which a commit says whose work it is."""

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
    """The latest first."""
    reverted = set()
    for entry in repository.log("--grep=^Ralph-", *commits, "--", form=_FORM):
        commit, subject, item, *lists, reverts = entry.split("\n")
        reverted.add(reverts)
        specs, rewrites = (list(filter(None, each.split("\x1f"))) for each in lists)
        yield from [Landing(commit, subject, item, specs, rewrites, item in reverted)] if item else ()
