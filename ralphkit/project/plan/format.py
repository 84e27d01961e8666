"""Defines `PlanFormat`, the extension point for a kind of plan file."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ralphkit.project.parse_cache import ParseCache
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.requirements import Requirements, numbers_cited
from ralphkit.project.plan.turns import BuildTurn
from ralphkit.system.project_files import ProjectFiles

if TYPE_CHECKING:
    from ralphkit.project.specs.specs import Section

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
    is_another_tools = False
    """If true, the file is read by a tool of its own too, and what that would not read is kept in the lock."""
    yields_to_specs = False
    """If true, such a file is taken for the plan only where there is no other, and no specs to make one from."""
    tests_come_first = False
    """If true, the tasks under a heading such as "Tests" write tests that fail until the tasks after them are built."""
    shared_specs = ""
    """This folder has the specs of what is built already, which hold beside those of each feature."""
    no_items_remedy: str
    """This follows "the plan has no items," in an error."""

    @abstractmethod
    def handles(self, path: str) -> bool:
        """Say whether a plan at this path is in this format."""

    def recognises(self, path: str, text: str) -> bool:
        """Say whether a plan is in this format, by its path or else by its text."""
        return self.handles(path)

    def candidates(self, files: ProjectFiles) -> Iterable[str]:
        """List the paths at which this project may have such a plan."""
        return self.usual_paths

    def feature_folder(self, path: str) -> str | None:
        """Return the folder of specs that belongs to this plan alone, in a format with a plan for each feature."""
        return None

    def names(self, path: str) -> list[str]:
        """Return the names by which a branch or `--plan` can choose this plan."""
        return []

    def is_surely_a_plan(self, plan: Plan) -> bool:
        """Say whether a file that has been found may be built without being named."""
        return True

    def is_retired(self, files: ProjectFiles, path: str) -> bool:
        """Say whether the plan's tool has put it away as finished."""
        return False

    def part_in_use(self, files: ProjectFiles) -> str:
        """Return the name of the part to build, in a file that holds several lists of tasks."""
        return ""

    def spec_within(self, text: str) -> str:
        """Return the lines of a plan's own text that are a spec, with all others blank."""
        return ""

    def holds_requirements(self, path: str, spec: str) -> bool:
        """Say whether a spec has the requirements that the plan at `path` cites, and is not a design or a report."""
        return True

    def companions(self, plan: Plan, sections: Iterable["Section"]) -> list["Section"]:
        """Return the sections that every builder should see, such as those of a design document."""
        return []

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

    def introduction(self, plan: Plan, items: Sequence[Item]) -> str:
        """Return what the file says about the part of the work that these items are in."""
        return ""

    def requirements(self, plan: Plan, sections: Sequence["Section"]) -> Requirements:
        """Return what the plan's items can cite by name."""
        return Requirements([each for each in sections if self.holds_requirements(plan.path, each.file)] or sections)

    def names_cited(self, item: Item, known: Requirements) -> list[str]:
        """Return the names of the requirements that an item cites in words, whether or not they exist."""
        return numbers_cited(item.words)

    def faults_in_specs(self, plan: Plan, sections: Sequence["Section"]) -> Iterator[tuple["Section", str, str]]:
        """Yield the section, a kind and a message for each breach of the conventions of the plan's tool."""
        yield from ()

    def why_left_out(self, plan: Plan, item: Item, part_in_use: str) -> str:
        """Return why the format's own marks keep an item from being built, if they do."""
        return item.left_out

    def has_own_work(self, parent: Item, subtasks: Sequence[Item]) -> bool:
        """Say whether a parent asks for more than its sub-tasks do."""
        return False

    def turns(self, plan: Plan) -> Mapping[str, BuildTurn]:
        """Return each item's turn by its id, or nothing if the items may be built side by side."""
        return {}

    def next_label(self, plan: Plan, used: Collection[str]) -> str | None:
        """Return the label after those in `used`, or None if the format has no series of its own."""
        return None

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
