"""Writes and reads the `Ralph-` trailers that say which item and sections a commit was made for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.system.git.repository import Repository
from ralphkit.text import one_line

# This starts the subject of every commit that holds no item's work.
HOUSEKEEPING_PREFIX = "ralphkit: "
SUBJECT_WIDTH = 200
_KEYS = ("Item", "Spec", "Rewrites", "Revert", "Project")
_FORM = "%n".join(["%H", "%at", "%s", *(f"%(trailers:key=Ralph-{key},valueonly,separator=%x1f)" for key in _KEYS)])


@dataclass(frozen=True)
class Landing:
    """Describes a commit that landed an item, as its trailers tell. `item` is the item's id."""

    commit: str
    subject: str
    item: str
    specs: list[str]
    rewrites: list[str]
    is_reverted: bool
    # This is the time of its making, which a rebase or an amendment leaves as it was.
    authored: str


@dataclass(frozen=True)
class Revert:
    """Says that `commit` is reverted `by` another. With `has_reopened`, the runner has opened its item there."""

    commit: str
    by: str
    has_reopened: bool


def commit_message(plan: Plan, item: Item) -> str:
    trailers = [f"Ralph-Item: {item.id}", *(f"Ralph-Spec: {ref}" for ref in plan.inherited(item, "spec"))]
    trailers += [f"Ralph-Rewrites: {path}" for path in plan.inherited(item, "rewrites")]
    return "\n".join([one_line(item.title, SUBJECT_WIDTH), "", *trailers, ""])


def landings(repository: Repository, *commits: str) -> Iterator[Landing]:
    """Yield the project's landings in the history of `commits`, or of HEAD, the latest first."""
    reverted: set[str] = set()
    for entry in repository.log("--grep=^Ralph-", *commits, "--", form=_FORM):
        commit, authored, subject, item, *lists, reverts, project = entry.split("\n")
        if project != _name_of(repository):
            continue
        reverted.update(reverts.split("\x1f"))
        specs, rewrites = (list(filter(None, each.split("\x1f"))) for each in lists)
        yield from [Landing(commit, subject, item, specs, rewrites, item in reverted, authored)] if item else ()


def commits_of_items(repository: Repository, head: str, ids: Sequence[str]) -> list[str]:
    """Return the short id and the subject of the latest commits that landed these items, at most one for each."""
    wanted, folder = (f"--grep=^Ralph-Item: {id}$" for id in ids), repository.subfolder.pathspecs
    form = "%(trailers:key=Ralph-Project,valueonly,separator=%x1f)%n%h %s"
    entries = repository.log(f"-{len(ids)}", *wanted, head, "--", *folder, form=form) if ids else ()
    return [line for project, line in (entry.split("\n") for entry in entries) if project == _name_of(repository)]


def with_project(repository: Repository, message: str) -> str:
    """Return a commit's message with the trailer that names its project. A project at the top needs none."""
    if not (name := _name_of(repository)):
        return message
    _, has_body, last = (message := message.rstrip("\n")).rpartition("\n\n")
    ends_in_trailers = has_body and all(line.startswith("Ralph-") for line in last.splitlines())
    return message + ("\n" if ends_in_trailers else "\n\n") + f"Ralph-Project: {name}\n"


def _name_of(repository: Repository) -> str:
    return one_line(repository.subfolder.path)


def revert_trailers(commits: Iterable[str], ids: Iterable[str]) -> str:
    """Return the body of a commit that reopens these items, and after which their landings no longer count."""
    reverted = "".join(f"This reverts commit {commit}.\n" for commit in commits)
    return reverted + "\n" + "".join(f"Ralph-Revert: {id}\n" for id in ids)


def reverts_in(repository: Repository, head: str) -> Iterator[Revert]:
    """Yield a revert for each commit that a message in the history of `head` says has been reverted."""
    for entry in repository.log("--grep=This reverts commit ", head, "--", form="%H %B"):
        by, has_reopened = entry.partition(" ")[0], "\nRalph-Revert: " in entry
        yield from (Revert(commit, by, has_reopened) for commit in re.findall(r"This reverts commit (\w+)", entry))
