"""Builds the prompts of the sessions that work on an item. The same project state gives the same bytes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.project import Project
from ralphkit.project.signs import Sign, signs_over
from ralphkit.project.specs.specs import Spec
from ralphkit.project.specs.standing import concerns
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.prompts.spec_parts import neighbours_part, spec_parts, standing_parts
from ralphkit.system.packaged import render_packaged
from ralphkit.text import clip, fenced

# These are the ranks of parts, and the lowest is cut first. A sign's depth is added, so the nearest is cut last.
_HISTORY, _INDEX, _NEIGHBOURS, _COMPANIONS, _LINKED, _CHANGE, _UNRELATED_SIGNS = range(7)
_SPEC = _SIGNS = 100
_NOTE = 1_000
_LONGEST_DIFF = 30_000
_LONGEST_NOTE = 8_000
_A_PATH = re.compile(r"(?<![\w./-])[\w./-]{0,200}\w(?:\w\.[A-Za-z]{1,6}\b(?!\()|/(?![\w./-]))")


@dataclass(frozen=True)
class Brief:
    """Holds all that a build session needs to know about its item or group, and makes prompts from it."""

    project: Project
    items: Sequence[Item]
    # A built-in agent is shown signs as it comes to their folders. Any other may need them all in its prompt.
    is_built_in: bool
    commits: Sequence[str] = ()
    last_failure: str = ""
    hints: Sequence[str] = ()
    # By id, this says where an item's earlier commit is, if it has been reopened.
    reopened: Mapping[str, str] = field(default_factory=dict)
    # By file, these are the ids of the acceptance tests that the item has to turn green.
    waiting_tests: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # These show the edits of the kept change that no longer apply.
    conflicts: Sequence[Part] = ()

    @property
    def item(self) -> Item:
        """Return the first item, under whose id the sessions of a group go."""
        return self.items[0]

    def prompt(self) -> Prompt:
        cited = self.project.specs.cited(self.project.plan.all_values(self.items, "spec"))
        shares = Part("shares", render_packaged("briefs/shares.md", ref=cited[-1].ref) if cited[1:] else "")
        return self._compose(self._opening_parts(), [shares, *self.conflicts, Part("last failure", self.last_failure)])

    def prompt_for_agent(self, is_built_in: bool) -> Prompt:
        return replace(self, is_built_in=is_built_in).prompt()

    def standing_specs_missed_by(self, changed: Sequence[str]) -> list[Spec]:
        """Return the standing specs that hold for these changed files, and that the prompt did not have."""
        shown = self.project.specs.standing(self._expected_paths)
        return [spec for spec in self.project.specs.standing(changed) if spec not in shown]

    def prompt_for_missed_rules(self, signs: Sequence[Sign], changed: Sequence[str], names: str, diff: str) -> Prompt:
        """Return the prompt of a second session, after a change reached signs or specs that the first never saw."""
        request = Part("missed signs", render_packaged("briefs/missed_rules.md", names=names))
        return self._compose(self._opening_parts(), [request, _change_part(diff, "diff HEAD")], signs, changed)

    def prompt_for_judging(
        self, request: str, evidence: str, diff: str, commit: str, paths: Sequence[str] = ()
    ) -> Prompt:
        """Return the prompt for judging a failure that concerns `paths`. A `diff` that is cut points to `commit`."""
        links, cited = self.project.links, self.project.plan.all_values(self.items, "spec")
        closing = [
            neighbours_part(links.neighbours(links.named_by(cited), paths), _NEIGHBOURS),
            Part("evidence", evidence, _SPEC),
            *([_change_part(diff, f"show {commit}")] if diff else []),
        ]
        return self._compose([Part("instructions", request, stable=True)], closing, changed=paths)

    def prompt_for_review(self, request: str, changed: Sequence[str], diff: str) -> Prompt:
        opening, signs = Part("instructions", request, stable=True), signs_over(self.project.signs, changed)
        return self._compose([opening], [_change_part(diff, "diff HEAD")], signs, changed)

    @property
    def _expected_paths(self) -> list[str] | None:
        """Return where the work is expected, or None if it could be anywhere."""
        plan = self.project.plan
        is_known = all(plan.inherited(item, "paths") for item in self.items)
        return plan.all_values(self.items, "paths") if is_known else None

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

    def _compose(
        self, opening: Sequence[Part], closing: Sequence[Part], missed: Sequence[Sign] = (), changed: Sequence[str] = ()
    ) -> Prompt:
        """Put the item and its context between two lists of parts. The `changed` files bring their standing specs."""
        project, items, plan, paths = self.project, self.items, self.project.plan, self._expected_paths
        named = [path for item in items for path in _A_PATH.findall(item.words)]
        by_pattern = (sign for sign in project.signs if sign.patterns and concerns(sign.patterns, named))
        near = {*signs_over(project.signs, [".", *plan.all_values(items, "paths")]), *by_pattern, *missed}
        may_need_any = not (paths or self.is_built_in)

        def may_concern(sign: Sign) -> bool:
            is_about_specs = project.specs.is_of_one_feature and sign.covers(project.specs.folder)
            return not (is_about_specs or (sign.patterns and named))

        signs = [sign for sign in project.signs if sign in near or (may_need_any and may_concern(sign))]
        history = "".join(f"\n- {commit}" for commit in self.commits)
        overview, introduction = plan.format.description(plan), plan.format.introduction(plan, items)
        cited = project.specs.cited(plan.all_values(items, "spec"))
        touched, shown = [*paths, *changed] if paths else None, {section.ref for section in cited}
        standing = {section.ref for spec in project.specs.standing(touched) for section in spec.sections}
        linked = [section for section in project.specs.linked_from(cited) if section.ref not in shown | standing]
        shown_too = shown | standing | {section.ref for section in linked}
        companions = [
            it for it in plan.format.companions(plan, project.specs.sections.values()) if it.ref not in shown_too
        ]
        own_work = [_without_other_sessions_work(plan, item) for item in items]
        parents = dict.fromkeys(parent for item in items for parent in plan.ancestors(item) if parent not in items)
        later = [it for item in items for it in plan.subtasks_after(item) if it not in items]
        fields = {name: any(item.values(name) for item in items) for name in ("paths", "check")}
        about = {
            "parents": parents,
            "fields": fields,
            "later": later,
            "reopened": self.reopened,
            "waiting": self.waiting_tests,
        }
        parts = [
            *opening,
            Part("description", overview and f"# What {plan.path} is about\n\n{overview}", _SPEC, stable=True),
            *(sign_part(sign, _SIGNS if sign in near else _UNRELATED_SIGNS) for sign in signs),
            index_part(project),
            *standing_parts(project.specs, touched, shown, _SPEC),
            *spec_parts(cited, _SPEC),
            *spec_parts(linked, _LINKED, "a section above links to it"),
            *spec_parts(companions, _COMPANIONS, "it holds for all tasks of the feature"),
            Part("introduction", introduction and f"# Where {plan.path} has your work\n\n{introduction}", _SPEC),
            Part("item", render_packaged("briefs/item.md", items=own_work, **about)),
            Part("history", history and f"# Related commits\n{history}", _HISTORY),
            Part("hints", render_packaged("briefs/hints.md", hints=self.hints) if self.hints else "", _NOTE),
            *closing,
        ]
        return fit(parts, project.settings.limits.prompt)


def _without_other_sessions_work(plan: Plan, item: Item) -> Item:
    """Return an item without the sub-tasks that are left out, or that come after its own work."""
    is_first = plan.has_own_work(item)
    return replace(item, children=tuple(it for it in item.children if not (it.left_out or (is_first and it.label))))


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


def conflict_part(paths: Sequence[str], diff: str, git_command: str) -> Part:
    """Return the part that has a session make the edits in `diff` again. `git_command` prints all of them."""
    rest = f"\n\nThat is cut short, and `{git_command}` has it all." if len(diff) > _LONGEST_DIFF else ""
    text = render_packaged("briefs/conflicts.md", paths=paths, hunks=fenced(clip(diff, _LONGEST_DIFF)) + rest)
    return Part("conflicts", text, _NOTE, source=f"`{git_command}`")


def index_part(project: Project) -> Part:
    """Return the part that lists every spec and nested sign, for the agent to read when it needs one."""
    entries = [f"{sign.path}: the sign for {sign.reach}" for sign in project.signs if sign.depth]
    entries += [f"{spec.path}: {spec.title}".removesuffix(": ") for spec in project.specs.files]
    text = "".join(f"\n- {entry}" for entry in entries)
    return Part(
        "index", text and f"# All specs and nested signs: read one if your work touches it\n{text}", _INDEX, stable=True
    )
