"""Gathers what git knows of the landings of a plan's done items, on the branch and away from it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import product

from ralphkit.languages import ALL_LANGUAGES
from ralphkit.project.patterns import matches
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.project.trailers import SUBJECT_WIDTH, Landing, Revert, landings, reverts_in
from ralphkit.system.git.footprint import Footprint
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.subfolder import is_outside
from ralphkit.system.git.trees import OBJECT_ID, Edit
from ralphkit.system.state.folder import StateFolder
from ralphkit.text import one_line

# Most items add a line to such files, and it often outlasts a revert, so they count only for an item that has no other.
INCIDENTAL_FILES = ("*.md", "*.rst", "*.adoc", "CHANGE*", "HISTORY*", "NEWS*", *ALL_LANGUAGES.lock_files)
_MOST_FROM_THE_JOURNAL = 1_000
_LEAST_LIKENESS_OF_TITLES = 0.6


@dataclass(frozen=True)
class LandedCode:
    landing: Landing
    code: Footprint
    is_on_branch: bool


class LandingHistory:
    def __init__(self, repository: Repository, project: Project, head: str) -> None:
        self._repository, self._project, self._head = repository, project, head

    def of(self, item: Item) -> list[LandedCode]:
        """Return an item's landings, those on the branch first. Titles count too, as ids are used again."""
        title, same_id = one_line(item.title, SUBJECT_WIDTH), self._by_id.get(item.id, [])
        reworded = (
            it for it in same_id if SequenceMatcher(None, title, it.landing.title).ratio() >= _LEAST_LIKENESS_OF_TITLES
        )
        return [each for each in same_id if each.landing.title == title] or list(reworded)

    def leftovers_under(self, item: Item) -> list[LandedCode]:
        """Return what an item's latest landing found in place from earlier tries, and so did not have to write."""
        own = self.of(item)
        latest = max((int(each.landing.authored) for each in own), default=0)
        earlier = [each for each in own if int(each.landing.authored) < latest]
        found = []
        for last, tried in product([each.code for each in own if each not in earlier], earlier):
            gone = {*tried.code.missing_from(last.commit), *last.edits}
            if left := [edit for path, edit in tried.code.edits.items() if path not in gone]:
                code = Footprint(self._repository, tried.code.commit, left)
                code.others = tried.code.others
                found.append(replace(tried, code=code))
        return found

    def of_others(self, id: str) -> list[LandedCode]:
        return [each for each in self.all if id not in each.landing.group]

    def reverts_of(self, item: Item) -> list[Footprint]:
        """Return the code of each commit on the branch whose message says that it reverts a landing of the item."""
        commits = [revert.by for each in self.of(item) for revert in self._reverts.get(each.code.commit, ())]
        return [self._footprint(*each) for each in self._repository.edits_of(commits).items()]

    @cached_property
    def all(self) -> list[LandedCode]:
        """List the landings that have code and still count: those on the branch first, and the latest first."""
        done = {item.id for item in self._project.plan.items if item.state == State.DONE}
        if not done:
            return []
        repository, plan, counted = self._repository, self._project.plan, {*done, *self._project.lock.pruned}
        # The journal knows of landings that a repository without a reflog has forgotten.
        tips = ["--ignore-missing", "--branches", "--remotes", "--reflog", *list(self.times)[-_MOST_FROM_THE_JOURNAL:]]
        found = [(each, True) for each in landings(repository, plan, self._head) if not each.is_reverted]
        found += [(each, False) for each in landings(repository, plan, *tips, f"^{self._head}") if each.item in counted]
        found = [pair for pair in found if not any(it.has_reopened for it in self._reverts.get(pair[0].commit, ()))]
        edits = repository.edits_of(list(dict.fromkeys(each.commit for each, _ in found)))
        landed = [
            LandedCode(each, self._footprint(each.commit, edits[each.commit]), is_on_branch)
            for each, is_on_branch in found
        ]
        _leave_out_amended_files(landed)
        for each in landed:
            each.code.others = partial(self._others_code, each.landing.item)
        return [each for each in landed if each.code.edits]

    @cached_property
    def times(self) -> dict[str, float]:
        """Map each commit that this checkout's runs have landed to the time at which they had done so."""
        events = StateFolder(self._repository.root).events("item_landed")
        times = {event["commit"]: datetime.fromisoformat(event["time"]).timestamp() for event in events}
        return {commit: time for commit, time in times.items() if OBJECT_ID.fullmatch(commit)}

    def _others_code(self, id: str) -> list[Footprint]:
        return [each.code for each in self.of_others(id)]

    def _footprint(self, commit: str, edits: list[Edit]) -> Footprint:
        code = [edit for edit in edits if not (self._project.is_steering(edit.path) or is_outside(edit.path))]
        return Footprint(
            self._repository, commit, [it for it in code if not matches(INCIDENTAL_FILES, [it.path])] or code
        )

    @cached_property
    def _by_id(self) -> dict[str, list[LandedCode]]:
        by_id = defaultdict(list)
        for each in self.all:
            by_id[each.landing.item].append(each)
        return by_id

    @cached_property
    def _reverts(self) -> dict[str, list[Revert]]:
        by_commit = defaultdict(list)
        for revert in reverts_in(self._repository, self._head):
            by_commit[revert.commit].append(revert)
        return by_commit


def _leave_out_amended_files(landed: list[LandedCode]) -> None:
    """Narrow each landing to the runner's own files. What an amendment has added may well outlast the item's code."""
    versions = defaultdict(list)
    for each in landed:
        versions[each.landing.item, each.landing.authored].append(each.code)
    for codes in versions.values():
        fewest = min((set(code.edits) for code in codes if code.edits), key=len, default=set())
        for code in (code for code in codes if fewest < code.edits.keys()):
            code.edits = {path: code.edits[path] for path in fewest}
