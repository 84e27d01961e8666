"""Writes commit messages, and reads the `Ralph-` trailers that say which item and sections a commit was made for.

Where `commit.subject` has shaped a subject, `Ralph-Title` has the plain one, so history reads alike under any setting.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ralphkit.errors import InputError
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.settings.subject_template import SubjectTemplate
from ralphkit.system.git.repository import Repository
from ralphkit.text import one_line, plural

if TYPE_CHECKING:  # `status` reads trailers, and is quicker without all that a project loads.
    from ralphkit.project.project import Project

# This starts the plain subject of every commit that holds no item's work.
_HOUSEKEEPING_PREFIX = "ralphkit: "
_TITLE, _ITEM_TITLE = "Ralph-Title: ", "Ralph-Item-Title: "
# These options of `git log` leave such commits out.
WITHOUT_HOUSEKEEPING = ("--invert-grep", f"--grep=^{_HOUSEKEEPING_PREFIX}", f"--grep=^{_TITLE}{_HOUSEKEEPING_PREFIX}")
SUBJECT_WIDTH = 200
# Linters of commit messages limit the length of every line.
_TRAILER_WIDTH = 72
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
class Message:
    """Holds what the commit that lands an item, or a group of them, is to say."""

    items: Sequence[Item]
    summary: str = ""
    # This stands in for the template in the settings.
    template: SubjectTemplate | None = None

    @property
    def title(self) -> str:
        first, *others = self.items
        more = f", and {plural(len(others), 'more item')}" if others else ""
        return one_line(first.title, SUBJECT_WIDTH - len(more)) + more

    def subject(self, project: "Project") -> str:
        return shaped(self.template or project.settings.commit.subject, self.title, self.items[0].id)

    def text(self, project: "Project") -> str:
        plan, items = project.plan, self.items
        trailers = [f"Ralph-Item: {item.id}" for item in items]
        trailers += [_folded(_ITEM_TITLE, one_line(item.title, SUBJECT_WIDTH)) for item in items if items[1:]]
        for name in ("spec", "rewrites"):
            trailers += [f"Ralph-{name.capitalize()}: {value}" for value in plan.all_values(items, name)]
        trailers += [f"Ralph-Kind: {kind}"] if (kind := plan.kind_of(items[0])) else []
        trailers += _plan_trailer(plan)
        body = "".join(f"{line}\n" for line in (*([self.summary, ""] if self.summary else []), *trailers))
        return _message(self.title, self.subject(project), body)


@dataclass(frozen=True)
class Revert:
    """Says that `commit` is reverted `by` another. With `has_reopened`, the runner has opened its item there."""

    commit: str
    by: str
    has_reopened: bool


def housekeeping_message(template: SubjectTemplate | None, title: str, body: str = "") -> str:
    """Return the message of a commit that holds no item's work. A `body` must end with a line of trailers."""
    plain = _HOUSEKEEPING_PREFIX + title
    return _message(plain, shaped(template, title) if template else plain, body)


def is_housekeeping(message: str) -> bool:
    # The message of a squash has the trailers of all its commits.
    is_marked = f"\n{_TITLE}{_HOUSEKEEPING_PREFIX}" in message and "Ralph-Item: " not in message
    return is_marked or message.startswith(_HOUSEKEEPING_PREFIX)


def shaped(template: SubjectTemplate | None, title: str, id: str = "") -> str:
    """Return the subject that the template makes of a title, or the title itself if there is no template."""
    try:
        return (template.subject(title, id) or title) if template else title
    except ValueError as error:
        raise InputError(SETTINGS_FILE, None, f"correct `commit.subject`: for `{title}`, {error}.") from None


def _message(plain_subject: str, subject: str, body: str) -> str:
    if subject != plain_subject:
        body += f"{_folded(_TITLE, plain_subject)}\n"
    return f"{subject}\n\n{body}" if body else f"{subject}\n"


def _folded(key: str, value: str) -> str:
    return textwrap.TextWrapper(_TRAILER_WIDTH, key, " ", break_long_words=False, break_on_hyphens=False).fill(value)


def _plan_trailer(plan: Plan) -> list[str]:
    """Name a plan that is one of many, since each of them has a T001."""
    return [f"Ralph-Plan: {one_line(plan.path)}"] * plan.format.is_another_tools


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


def revert_trailers(plan: Plan, commits: Iterable[str], ids: Iterable[str]) -> str:
    """Return the body of a commit that reopens these items, and after which their landings no longer count."""
    reverted = "".join(f"This reverts commit {commit}.\n" for commit in commits)
    return (
        reverted
        + "\n"
        + "".join(f"{line}\n" for line in (*(f"Ralph-Revert: {id}" for id in ids), *_plan_trailer(plan)))
    )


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


def reverted_commits(repository: Repository) -> set[str]:
    """Return the commits that `ralphkit revert` or `git revert` has undone on this branch."""
    if not repository.has_object("HEAD"):
        return set()
    # A rebase leaves a revert's message with the old hash, while its trailer still names the item.
    return undone_commits(repository, "HEAD") | {each.commit for each in landings(repository, None) if each.is_reverted}
