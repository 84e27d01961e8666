"""Builds the prompts of planning sessions."""

from collections.abc import Sequence

from ralphkit.planning.mandate import Mandate
from ralphkit.planning.scope import Goal, Scope, ShownSection, split_into_scopes
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.signs import signs_over
from ralphkit.prompts.item_brief import sign_part
from ralphkit.prompts.parts import Part, Prompt, fit, size
from ralphkit.prompts.promise import PROMISE
from ralphkit.system.packaged import render_packaged
from ralphkit.text import BYTES_PER_TOKEN, one_line

# These rank the parts of a prompt, and the lowest shrinks first. Sections never do: they are split among sessions.
_ITEMS, _NESTED_SIGNS, _ROOT_SIGNS, _MANDATE, _PROBLEMS = range(0, 500, 100)
_LEAST_ROOM = 500


def scopes_for(project: Project, goal: Goal, sections: Sequence[ShownSection]) -> list[Scope]:
    """Split the sections among as few sessions as `limits.prompt` allows."""
    parts = _parts(project, Scope(goal, project.specs, tuple(sections), 1, len(sections)), ())
    fixed = [part for part in parts if part.rank is None and part.name != "specs"]
    free = project.settings.limits.prompt * BYTES_PER_TOKEN - size(fixed)
    signs = size([part for part in parts if part.name in {sign.path for sign in project.signs}])
    # A tenth of the room is left for the items, whose number grows from one session to the next.
    return split_into_scopes(goal, project.specs, sections, max(_LEAST_ROOM, free - min(signs, free // 3) - free // 10))


def planning_prompt(project: Project, scope: Scope, problems: Sequence[str] = ()) -> Prompt:
    """Return the prompt of the session that plans `scope`. `problems` are the faults of its last draft."""
    return fit(_parts(project, scope, problems), project.settings.limits.prompt)


def ordering_prompt(project: Project, items: Sequence[Item]) -> Prompt:
    lines = (f"- {item.id}: {one_line(item.title, 200)}" for item in items)
    parts = [
        Part("instructions", render_packaged("briefs/order.md", settings=project.settings)),
        Part("items", "\n".join(lines), _ITEMS, source=project.plan.path),
    ]
    return fit(parts, project.settings.limits.prompt)


def _parts(project: Project, scope: Scope, problems: Sequence[str]) -> list[Part]:
    signs, items = list(project.signs), {}
    if scope.goal != Goal.FULL:
        items = {item.id: item for ref in scope.refs for item in project.links.items_of(ref)}
        paths = [path for ref in scope.refs for path in project.links.record(ref).paths]
        signs = signs_over(signs, [".", *paths, *(path for item in items.values() for path in item.values("paths"))])
    nested = {child.id for item in items.values() for child in item.children}
    listed = "".join(f"\n{item.to_markdown()}" for item in items.values() if item.id not in nested)
    variables = {
        "settings": project.settings,
        "words": project.plan.format.prompt_words(project.plan),
        "scope": scope,
        "kinds": {kind for shown in scope.sections for kind in shown.kinds},
        "mandate": Mandate(project.links, scope),
        "counts": project.plan.counts,
        "next_label": project.lock.updated_for(project.plan).next_label(),
        "problems": problems,
        "promise": PROMISE,
    }
    return [
        Part("instructions", project.plan_instructions(), stable=True),
        *(sign_part(sign, _NESTED_SIGNS if sign.depth else _ROOT_SIGNS) for sign in signs),
        Part("specs", "".join(map(str, scope.sections))),
        Part("items", listed and f"# The items of these sections\n{listed}", _ITEMS, source=project.plan.path),
        Part("goal", render_packaged("briefs/plan_goal.md", **variables)),
        Part("items that may change", render_packaged("briefs/plan_mandate.md", **variables), _MANDATE),
        Part("runner's rules", render_packaged("briefs/plan.md", **variables)),
        Part("faults", render_packaged("briefs/plan_faults.md", **variables), _PROBLEMS),
    ]
