"""Reads the `Ralph-` trailers, which say which item and sections a commit was made for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ralphkit.project.plan.plan import Plan
from ralphkit.system.git.repository import Repository
from ralphkit.text import one_line

# This starts the plain subject of every commit that holds no item's work.
HOUSEKEEPING_PREFIX = "ralphkit: "
TITLE = "Ralph-Title: "
# These options of `git log` leave such commits out.
WITHOUT_HOUSEKEEPING = ("--invert-grep", f"--grep=^{HOUSEKEEPING_PREFIX}", f"--grep=^{TITLE}{HOUSEKEEPING_PREFIX}")
SUBJECT_WIDTH = 200
_KEYS = ("Title", "Item", "Item-Title", "Spec", "Rewrites", "Kind", "Revert", "Project", "Plan")
_TRAILERS = (f"%(trailers:key=Ralph-{key},valueonly,unfold,separator=%x1f)" for key in _KEYS)
_FORM = "%n".join(["%H", "%at", "%s", *_TRAILERS])


@dataclass(frozen=True)
class Landing:
    """Describes the landing of an item, as its commit's trailers tell. `item` is the item's id."""

    commit: str
    subject: str
    # This is the title that the item had, cut to SUBJECT_WIDTH.
    title: str
    item: str
    specs: list[str]
    rewrites: list[str]
    is_reverted: bool
    # This is the time of its making, which a rebase or an amendment leaves as it was.
    authored: str
    # This is the `kind` for which it needed no proof, if any.
    kind: str
    # These are the ids of all items that the commit has landed, which are several for a group.
    group: list[str]


@dataclass(frozen=True)
class Revert:
    """Says that `commit` is reverted `by` another. With `has_reopened`, the runner has opened its item there."""

    commit: str
    by: str
    has_reopened: bool


def is_housekeeping(message: str) -> bool:
    # The message of a squash has the trailers of all its commits.
    is_marked = f"\n{TITLE}{HOUSEKEEPING_PREFIX}" in message and "Ralph-Item: " not in message
    return is_marked or message.startswith(HOUSEKEEPING_PREFIX)


def _is_of(plan: Plan | None, trailer: str) -> bool:
    return not (plan and trailer) or trailer == one_line(plan.path)


def landings(repository: Repository, plan: Plan | None, *commits: str) -> Iterator[Landing]:
    """Yield the landings of a plan, or of any, in the history of `commits` or of HEAD, the latest first."""
    # By id, these are the plans whose item with that id has been reverted. A trailer that names none is empty.
    reverted: dict[str, set[str]] = {}
    for entry in repository.log("--grep=^Ralph-", *commits, "--", form=_FORM):
        commit, authored, subject, title, *lists, kind, reverts, project, its_plan = entry.split("\n")
        if project != _name_of(repository) or not _is_of(plan, its_plan):
            continue
        for id in filter(None, reverts.split("\x1f")):
            reverted.setdefault(id, set()).add(its_plan)
        ids, titles, specs, rewrites = (list(filter(None, each.split("\x1f"))) for each in lists)
        for id, its_title in reversed(list(zip(ids, titles or [title or subject] * (len(ids) == 1), strict=False))):
            is_reverted = any(not (theirs and its_plan) or theirs == its_plan for theirs in reverted.get(id, ()))
            yield Landing(commit, subject, its_title, id, specs, rewrites, is_reverted, authored, kind, ids)


def summary_of(repository: Repository, commit: str) -> str:
    """Return the builder's summary, which is the body of a commit's message without its trailers."""
    body, trailers = repository.log("-1", commit, "--", form="%b%x1f%(trailers)")[0].rsplit("\x1f", 1)
    return body.rstrip().removesuffix(trailers.rstrip()).strip()


def commits_of_items(repository: Repository, plan: Plan, head: str, ids: Sequence[str]) -> list[str]:
    """Return the short id and the subject of the latest commits that landed these items, at most one for each."""
    wanted, folder = (f"--grep=^Ralph-Item: {id}$" for id in ids), repository.subfolder.pathspecs
    form = "".join(f"%(trailers:key=Ralph-{key},valueonly,separator=%x1f)%n" for key in ("Project", "Plan")) + "%h %s"
    entries = repository.log(f"-{len(ids)}", *wanted, head, "--", *folder, form=form) if ids else ()
    found = (entry.split("\n") for entry in entries)
    return [line for project, its_plan, line in found if project == _name_of(repository) and _is_of(plan, its_plan)]


def with_project(repository: Repository, message: str) -> str:
    """Return a commit's message with the trailer that names its project. A project at the top needs none."""
    if not (name := _name_of(repository)):
        return message
    _, has_body, last = (message := message.rstrip("\n")).rpartition("\n\n")
    ends_in_trailers = has_body and all(line.startswith(("Ralph-", " ")) for line in last.splitlines())
    return message + ("\n" if ends_in_trailers else "\n\n") + f"Ralph-Project: {name}\n"


def _name_of(repository: Repository) -> str:
    return one_line(repository.subfolder.path)


def reverts_in(repository: Repository, *commits: str) -> Iterator[Revert]:
    """Yield a revert for each commit that a message in the history of `commits` calls reverted, the latest first."""
    for entry in repository.log("--grep=This reverts commit ", *commits, "--", form="%H %B"):
        by, has_reopened = entry.partition(" ")[0], "\nRalph-Revert: " in entry
        yield from (Revert(commit, by, has_reopened) for commit in re.findall(r"This reverts commit (\w+)", entry))


def undone_commits(repository: Repository, *commits: str) -> set[str]:
    """Return the commits that a revert in the history of `commits` names, unless it has been reverted in turn."""
    undone = set[str]()
    for revert in reverts_in(repository, *commits):
        if revert.by not in undone:
            undone.add(revert.commit)
    return undone
