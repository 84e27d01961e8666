"""Builds the prompts of the sessions that work on an item. The same project state gives the same bytes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.signs import Sign, signs_over
from ralphkit.project.specs.specs import Section
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.system.packaged import render_packaged
from ralphkit.text import clip, fenced

# These are the ranks of parts, and the lowest is cut first. A sign's depth is added, so the nearest is cut last.
_HISTORY, _INDEX, _CHANGE, _UNRELATED_SIGNS = range(4)
_SPEC = _SIGNS = 100
_NOTE = 1_000
_LONGEST_DIFF = 30_000
_LONGEST_NOTE = 8_000


@dataclass(frozen=True)
class Brief:
    """Holds all that a build session needs to know about its item, and makes prompts from it."""

    project: Project
    item: Item
    # A built-in agent is shown signs as it comes to their folders. Any other may need them all in its prompt.
    is_built_in: bool
    commits: Sequence[str] = ()
    last_failure: str = ""
    hints: Sequence[str] = ()

    def prompt(self) -> Prompt:
        return self._compose(self._opening_parts(), (), [Part("last failure", self.last_failure)])

    def prompt_for_missed_signs(self, missed: Sequence[Sign], diff: str) -> Prompt:
        """Return the prompt of a second session, after a change reached folders whose signs the first never saw."""
        request = render_packaged("briefs/missed_signs.md", signs=[sign.path for sign in missed])
        return self._compose(
            self._opening_parts(), missed, [Part("missed signs", request), _change_part(diff, "diff HEAD")]
        )

    def prompt_for_judging(self, request: str, evidence: str, diff: str, commit: str) -> Prompt:
        """Return the prompt for judging a failure. If `diff` is cut, the prompt points to `git show` of `commit`."""
        closing = [Part("evidence", evidence, _SPEC), *([_change_part(diff, f"show {commit}")] if diff else [])]
        return self._compose([Part("instructions", request, stable=True)], (), closing)

    def prompt_for_review(self, request: str, signs: Sequence[Sign], diff: str) -> Prompt:
        return self._compose([Part("instructions", request, stable=True)], signs, [_change_part(diff, "diff HEAD")])

    def _opening_parts(self) -> list[Part]:
        rules = render_packaged(
            "briefs/build.md",
            settings=self.project.settings,
            words=self.project.plan.format.prompt_words(self.project.plan),
            is_built_in=self.is_built_in,
            subfolder=self.project.subfolder,
        )
        return [
            Part("instructions", self.project.build_instructions(self.item), stable=True),
            Part("runner's rules", rules, stable=True),
        ]

    def _compose(self, opening: Sequence[Part], missed: Sequence[Sign], closing: Sequence[Part]) -> Prompt:
        project, item, plan = self.project, self.item, self.project.plan
        paths = plan.inherited(item, "paths")
        near = {*signs_over(project.signs, [".", *paths]), *missed}
        signs = [sign for sign in project.signs if sign in near or not (paths or self.is_built_in)]
        history = "".join(f"\n- {commit}" for commit in self.commits)
        notes = [note for each in (item, *plan.ancestors(item)) for note in each.notes]
        requirements = project.specs.numbered_requirements(plan.format.requirements_cited(notes))
        overview = plan.format.description(plan)
        parts = [
            *opening,
            Part("description", overview and f"# What {plan.path} is about\n\n{overview}", _SPEC, stable=True),
            *(sign_part(sign, _SIGNS if sign in near else _UNRELATED_SIGNS) for sign in signs),
            index_part(project),
            *_spec_parts(project.specs.cited([*plan.inherited(item, "spec"), *requirements])),
            Part("item", render_packaged("briefs/item.md", item=item, parents=list(plan.ancestors(item)))),
            Part("history", history and f"# Related commits\n{history}", _HISTORY),
            Part("hints", render_packaged("briefs/hints.md", hints=self.hints) if self.hints else "", _NOTE),
            *closing,
        ]
        return fit(parts, project.settings.limits.prompt)


def with_hand_over(prompt: Prompt, note: str, budget: int) -> Prompt:
    """Return the prompt for a session that takes over from an earlier one, with the earlier one's note."""
    text = render_packaged("briefs/hand_over.md", note=clip(note.strip(), _LONGEST_NOTE))
    return fit([*prompt.parts, Part("hand-over", text, _NOTE)], budget)


def helper_prompt(role: str, question: str) -> Prompt:
    """Return the prompt that asks a subagent a question, or for any other role asks for a second opinion."""
    request = render_packaged("briefs/subagent.md" if role == "subagent" else "briefs/second_opinion.md")
    return Prompt((Part("instructions", request, stable=True), Part("question", f"# The question\n\n{question}")))


def signs_given(prompt: Prompt, signs: Iterable[Sign]) -> set[Sign]:
    """Return those of the signs that are part of the prompt."""
    names = {part.name for part in prompt.parts}
    return {sign for sign in signs if sign.path in names}


def picking_prompt(project: Project, ready: Sequence[Item]) -> Prompt:
    """Return the prompt that asks an agent which of the ready items to build next."""
    parts = [Part("instructions", render_packaged("briefs/pick.md", ready=ready, plan=project.plan.path))]
    return fit(parts, project.settings.limits.prompt)


def sign_part(sign: Sign, rank: int) -> Part:
    return Part(sign.path, str(sign), rank + sign.depth, stable=not sign.depth, source=sign.path)


def _change_part(diff: str, git_command: str) -> Part:
    text = f"# The change\n\n{fenced(clip(diff, _LONGEST_DIFF))}"
    return Part("change", text, _CHANGE, source=f"`git {git_command}`")


def _spec_parts(sections: Iterable[Section]) -> Iterable[Part]:
    for file, group in groupby(sections, lambda section: section.file):
        text = "\n\n".join(section.text for section in group)
        yield Part(file, f'<spec path="{file}">\n{text}\n</spec>', _SPEC, source=file)


def index_part(project: Project) -> Part:
    """Return the part that lists every spec and nested sign, for the agent to read when it needs one."""
    entries = [f"{sign.path}: the sign for {sign.folder}/" for sign in project.signs if sign.depth]
    entries += [f"{spec.path}: {spec.title}".removesuffix(": ") for spec in project.specs.files]
    text = "".join(f"\n- {entry}" for entry in entries)
    return Part(
        "index", text and f"# All specs and nested signs: read one if your work touches it\n{text}", _INDEX, stable=True
    )
