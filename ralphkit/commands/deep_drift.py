"""Implements `drift --deep`, which audits every section against the checkout as it stands."""

from ralphkit.events import Emit
from ralphkit.planning.drafting import draft
from ralphkit.planning.plan_commits import add_items
from ralphkit.planning.planner import scopes_to_plan
from ralphkit.planning.scope import Goal
from ralphkit.project.drift.findings import Finding, FindingKind, findings
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.run.job import Job
from ralphkit.run.lifecycle import open_run
from ralphkit.system.git.repository import Repository
from ralphkit.text import plural


def find_gaps(repository: Repository, overrides: Overrides, listener: Emit, keep: bool) -> list[Finding]:
    """Have a model compare the specs with the code, and return a finding for each section that has a gap.

    Nothing is committed, unless `keep` asks for the items to be added to the plan.
    """
    with open_run("drift", repository, overrides, listener, lambda _: None, commits=keep) as run:
        project = before = run.steering.project
        code = repository.work_tree()
        touched = {
            each.spec for each in findings(project, repository.blobs(code.tree)) if each.kind == FindingKind.TOUCHED
        }
        refs = sorted(project.specs.sections, key=lambda ref: ref not in touched)

        for scope in scopes_to_plan(repository, project, Goal.AUDIT, refs, code.tree):
            project, _ = draft(Job(run), project, scope, code).merged_into(project)
        new = [item for item in project.plan.roots if item.id not in before.plan.by_id]
        if keep:
            add_items(run.steering, run.emit, new, may_grant=True)
        run.closing_words = f"Found {plural(len(new), 'gap')}."
    return [
        Finding(FindingKind.GAP, ref, detail="\n".join([item.title, *item.notes, *_questions(item)]))
        for item in new
        for ref in _cited(project, item)
    ]


def _questions(item: Item) -> list[str]:
    return [f"Question: {question}" for each in item.walk() for question in each.values("blocked")]


def _cited(project: Project, item: Item) -> list[str]:
    """Return the sections that an item cites, without their subsections.

    An item that cites none is about code that no spec asks for, which is a gap in the whole folder of specs.
    """
    sections = (project.specs.resolve(citation)[:1] for citation in item.values("spec"))
    return [section.ref for first in sections for section in first] or [project.specs.folder]
