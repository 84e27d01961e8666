"""Gathers an item's brief, in the same way for `build`, `build --dry-run` and `prompt`."""

from collections.abc import Iterable

from ralphkit.agents.registry import is_built_in, require_installed_agent
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.trailers import WITHOUT_HOUSEKEEPING, commits_of_items
from ralphkit.prompts.item_brief import Brief
from ralphkit.prompts.parts import Prompt
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.progress import Progress
from ralphkit.session.sessions import MOST_LAST_WORDS
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.packaged import render_packaged
from ralphkit.text import clip, fenced
from ralphkit.verify.steps import stage_named

_RELATED_COMMITS = 5
_RECENT_COMMITS = 200


def brief_for(
    kept_work: KeptWork, project: Project, item: Item, head: str, progress: Progress, more_hints: Iterable[str] = ()
) -> tuple[Brief, Change | None]:
    """Return the brief for the item's next attempt, and the kept change that the attempt starts from, if any."""
    repository = kept_work.repository
    kept = None if progress.is_stuck else kept_work.change_on(progress, head)
    last_failure = ""
    if progress.failure or kept:
        failure = progress.failure
        last_failure = render_packaged(
            "briefs/failure.md",
            resumed=kept is not None,
            failure=failure,
            stage=failure and stage_named(failure.stage),
            advice=progress.advice,
            detail=fenced(failure.detail) if failure and failure.detail else "",
        )
    require_installed_agent(project.settings, repository.root)
    commits = _related_commits(repository, project, item, head)
    return Brief(
        project, item, is_built_in(project.settings), commits, last_failure, [*progress.hints, *more_hints]
    ), kept


def evidence_prompt(repository: Repository, project: Project, item: Item, progress: Progress, request: str) -> Prompt:
    """Return the prompt of a session that judges an item's failure: `request`, the failure and the kept change."""
    failure, kept = progress.failure, repository.kept(progress.ref)
    texts = failure.detail if failure else "", clip(progress.said, MOST_LAST_WORDS)
    detail, said = (fenced(text) if text else "" for text in texts)
    evidence = render_packaged(
        "briefs/evidence.md", failure=failure, detail=detail, said=said if said != detail else ""
    )
    diff, tree = (repository.diff(kept), f"{kept.tree}:PATH") if kept else ("", "")
    return Brief(project, item, is_built_in=True).prompt_for_judging(request, evidence, diff, tree)


def _related_commits(repository: Repository, project: Project, item: Item, head: str) -> list[str]:
    """List the commits of the items that this one builds on, then the latest at its `paths`, or anywhere if none."""
    if not head:
        return []
    most = f"-{_RELATED_COMMITS}"
    paths = [f"./{path}" for path in project.plan.inherited(item, "paths") if ".." not in path]
    paths = paths or repository.subfolder.pathspecs
    # A search for a path that is new would read all of history, for every item.
    recent = ["--ignore-missing", head, f"^{head}~{_RECENT_COMMITS}"]
    commits = [
        *commits_of_items(repository, head, project.plan.inherited(item, "after")),
        *repository.log(most, *WITHOUT_HOUSEKEEPING, *recent, "--", *paths),
    ]
    return list(dict.fromkeys(commits))[:_RELATED_COMMITS]
