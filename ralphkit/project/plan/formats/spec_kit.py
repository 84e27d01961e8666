"""Defines the plan format of spec-kit, whose tasks come in phases and cite user stories and requirements."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ralphkit.project.plan.formats.feature_tasks import FeatureTasks
from ralphkit.project.plan.formats.tool_tasks import is_parallel
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.requirements import Requirements
from ralphkit.project.plan.turns import BuildTurn

if TYPE_CHECKING:
    from ralphkit.project.specs.specs import Section

_STORY = re.compile(r"(?i)\b(?:user story |US-?)0*(\d+)")


class SpecKitFormat(FeatureTasks):
    features = "specs"
    requirement_files = ("spec.md", "requirements.md")
    design_files = ("plan.md", "data-model.md", "design.md")
    tests_come_first = True
    first_label = "T001"
    example = "- [ ] {label} [US1] What to do, in which file (FR-001)\n  - A note, which only its builder sees"

    def names(self, path: str) -> list[str]:
        """Add the feature's number, which is all that spec-kit asks of a branch's name."""
        [name] = super().names(path)
        return [name, *re.findall(r"^\d{3}(?=-)", name)]

    def description(self, plan: Plan) -> str:
        """Return nothing, since the prose around the tasks is about their order, which the runner keeps to."""
        return ""

    def companions(self, plan: Plan, sections: Iterable["Section"]) -> list["Section"]:
        """Add all of the spec but its user stories, since few tasks name the requirements that they have to meet."""
        every, general, story_level = list(sections), [], None
        for section in (each for each in every if self.holds_requirements(plan.path, each.file)):
            if story_level is None or section.level <= story_level:
                story_level = section.level if _STORY.match(section.title) else None
            general += [section] if story_level is None else []
        return [*general, *super().companions(plan, every)]

    def names_cited(self, item: Item, known: Requirements) -> list[str]:
        names = super().names_cited(item, known)
        has_a_story = any(name.startswith("US-") for name in names)
        return names if has_a_story or not (story := _story_above(item)) else [story, *names]

    def turns(self, plan: Plan) -> Mapping[str, BuildTurn]:
        """Have a blocked task hold up those after it, unless it is parallel or they belong to another user story."""
        numbers = super().turns(plan)
        return {
            item.id: BuildTurn(numbers[item.id].number, bool(item.label) and not is_parallel(item), _story_above(item))
            for item in plan.items
        }


def _story_above(item: Item) -> str:
    return next((f"US-{found[1]}" for found in map(_STORY.search, item.headings) if found), "")


FORMAT = SpecKitFormat()
