"""Defines `PlanFormat`, the extension point for a kind of plan file."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ralphkit.project.parse_cache import ParseCache
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.system.project_files import ProjectFiles

_parsed = ParseCache[Plan]()


@dataclass(frozen=True)
class PromptWords:
    """Holds the phrases with which prompts tell an agent how to edit a plan. Templates know them as `words`."""

    # These two follow "New work that the plan does not list yet:" and "To block your item,".
    how_to_add: str
    how_to_block: str
    # These follow "Items are built from the" and "A blocked item has".
    build_order: str
    blocked_form: str
    # This shows a planner a whole item. `{label}` stands for the next free label.
    item_form: str
    after_field: str = "after"
    has_headings: bool = False
    # An appeal is told how to edit a Markdown plan. This says what is different in this format.
    appeal_note: str = ""


@dataclass(frozen=True)
class Revision:
    """Says what is to be taken from a planner's draft. The two mappings are keyed by `Item.place` in the draft."""

    # The planner was shown this plan, and made the draft from it.
    shown: Plan
    draft: Plan
    # These items go into the plan, in place of any with the same id.
    taken: Mapping[int, Item]
    # The draft repeats these items of the plan. They stay as they are, and only show where the others belong.
    repeated: Mapping[int, Item]
    # These are the ids of the plan's top-level items that may be moved or dropped.
    removable: Collection[str]
    # This says whether the draft's new headings go into the plan too.
    takes_headings: bool


class PlanFormat(ABC):
    """Finds, reads and edits one kind of plan file.

    Every edit returns a new plan and leaves all unrelated bytes as they were, since the file is the user's.
    What an edit writes must be read back: an item's title, state, notes, sub-tasks and each of its `FIELDS`.
    """

    usual_paths: tuple[str, ...] = ()
    """A plan is looked for at these paths when the settings name none."""
    nests_by_label = False
    """If true, an item labelled 2.1 is a sub-task of an earlier item 2, even where it is not nested under it."""
    no_items_remedy: str
    """This follows "the plan has no items," in an error."""

    @abstractmethod
    def handles(self, path: str) -> bool:
        """Say whether a plan at this path is in this format."""

    def candidates(self, files: ProjectFiles) -> Iterable[str]:
        """List the paths at which this project may have such a plan."""
        return self.usual_paths

    def feature_folder(self, path: str) -> str | None:
        """Return the folder of specs that belongs to this plan alone, in a format with a plan for each feature."""
        return None

    @abstractmethod
    def blank(self) -> str:
        """Return the text of a plan with no items."""

    @abstractmethod
    def parse(self, path: str, text: str) -> Plan:
        """Read a plan or raise InputError. Callers use `read`, which parses each text only once.

        Each item needs a `place` of its own, and an id from `Ids`. A label must be safe in file names and git refs.
        """

    def read(self, path: str, text: str) -> Plan:
        return _parsed.get(path, text, self.parse)

    def remember(self, plan: Plan) -> Plan:
        """Cache an edited plan for `read`, when the edit knows the result without parsing the new text."""
        return _parsed.remember(plan.path, plan.text, plan)

    def description(self, plan: Plan) -> str:
        """Return what the file says about the work as a whole, for every builder to read."""
        return ""

    def requirements_cited(self, notes: Iterable[str]) -> list[str]:
        """Return the numbers of the requirements that an item's notes cite, as in `_Requirements: 1.2, 3_`."""
        lists = (found for note in notes for found in re.findall(r"_Requirements?:(.*)", note))
        return [number for text in lists for number in re.findall(r"(?<![\d.])\d+", text)]

    @abstractmethod
    def prompt_words(self, plan: Plan) -> PromptWords:
        """Return the phrases that tell an agent how to edit this plan."""

    @abstractmethod
    def tick(self, plan: Plan, items: Iterable[Item]) -> Plan:
        """Mark just these items as done. The caller includes any parent that they complete."""

    @abstractmethod
    def block(self, plan: Plan, item: Item, reason: str) -> Plan:
        """Mark an item as blocked, with the reason as its `blocked` field."""

    @abstractmethod
    def reopen(self, plan: Plan, item: Item, notes: Sequence[str] = ()) -> Plan:
        """Open an item again, with the parents and the checklist that were ticked with it, and add `notes` to it."""

    @abstractmethod
    def add(self, plan: Plan, items: Sequence[Item], first: bool = False) -> Plan:
        """Put items after the last one, or with `first` ahead of them all."""

    @abstractmethod
    def rewrite(self, plan: Plan, changes: Iterable[tuple[Item, Item | None]]) -> Plan:
        """Replace the first item of each pair with the second, or drop it for None."""

    @abstractmethod
    def cite(self, plan: Plan, renamed: Mapping[str, Mapping[str, str]], added: Mapping[str, Sequence[str]]) -> Plan:
        """Rename sections in items' `spec` fields, and add others. Both mappings are keyed by item id."""

    def remove(self, plan: Plan, roots: Iterable[Item]) -> Plan:
        return self.rewrite(plan, [(root, None) for root in roots])

    def revise(self, plan: Plan, revision: Revision) -> Plan:
        """Take a planner's items into the plan. A format whose order or prose matters has to do more than this."""
        taken = {item.id: item for item in revision.taken.values()}
        plan_after = self.rewrite(plan, [(it, taken.get(it.id)) for it in plan.roots if it.id in revision.removable])
        return self.add(plan_after, [item for item in taken.values() if item.id not in plan.by_id])
