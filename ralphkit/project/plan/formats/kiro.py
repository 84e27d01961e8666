"""Defines the plan format of Kiro, whose numbered tasks cite numbered requirements."""

import re
from collections.abc import Mapping

from ralphkit.project.plan.formats.feature_tasks import FeatureTasks
from ralphkit.project.plan.formats.markdown.parser import Dialect
from ralphkit.project.plan.plan import Plan
from ralphkit.project.plan.turns import BuildTurn

_TASKS_OF_A_WAVE = re.compile(r'"tasks"\s*:\s*\[([^\]]*)\]')


class KiroFormat(FeatureTasks):
    features = ".kiro/specs"
    requirement_files = ("requirements.md", "bugfix.md")
    design_files = ("design.md",)
    # Kiro marks the task that it has started with `-`, and those that it has queued with `~`.
    dialect = Dialect(open_marks=("-", "~"), has_star_after_number=True, has_legends=True)
    first_label = "1"
    example = "- [ ] {label}. What to do\n  - A detail, which only its builder sees\n  - _Requirements: 1.2, 3.1_"

    def turns(self, plan: Plan) -> Mapping[str, BuildTurn]:
        """Follow the waves of the plan's dependency graph, if it has one. A task in none comes after those above it."""
        waves = _TASKS_OF_A_WAVE.findall(plan.text.partition('"waves"')[2])
        wave_of = {id: number for number, ids in enumerate(waves, 1) for id in re.findall(r"\d+(?:\.\d+)*", ids)}
        if not wave_of:
            return super().turns(plan)
        turns, latest = {}, 0
        for index, item in enumerate(plan.items, 1):
            latest = max(latest, wave_of.get(item.id, 0))
            turns[item.id] = BuildTurn(wave_of.get(item.id) or latest + index / (len(plan.items) + 1))
        return turns


FORMAT = KiroFormat()
