"""Gathering an item's brief, alike for `build`, `build --dry-run` and `prompt`."""

from ralphkit.agents import agent_kind
from ralphkit.loop.progress import load_progress, resume
from ralphkit.loop.steering import HOUSEKEEPING
from ralphkit.project.brief import Brief
from ralphkit.project.plan import Item
from ralphkit.project.project import Project
from ralphkit.project.prompts import render_packaged
from ralphkit.system.repository import Change, Repository
from ralphkit.text import fenced

_RELATED_COMMITS = 5


def brief_for(repository: Repository, project: Project, item: Item, head: str) -> tuple[Brief, Change | None]:
    """The brief, and the kept change that the attempt starts from."""
    progress = load_progress(repository, item)
    kept = resume(repository, progress, head)
    last_failure = ""
    if progress.failure or kept:
        failure = progress.failure
        last_failure = render_packaged(
            "briefs/failure.md",
            resumed=kept is not None,
            reason=failure.reason if failure else "it was stopped before it could land",
            detail=fenced(failure.detail) if failure and failure.detail else "",
        )
    meets_signs = agent_kind(project.settings, repository.root).meets_signs
    return Brief(project, item, meets_signs, _related_commits(repository, project, item, head), last_failure), kept


def _related_commits(repository: Repository, project: Project, item: Item, head: str) -> list[str]:
    """Those of the items that it builds on, then the latest at its paths or, without paths, anywhere."""
    if not head:
        return []
    most = f"-{_RELATED_COMMITS}"
    earlier = [f"--grep=^Ralph-Item: {id}$" for id in project.plan.inherited(item, "after")]
    paths = [f"./{path}" for path in project.plan.inherited(item, "paths") if ".." not in path]
    commits = [
        *(repository.log(f"-{len(earlier)}", *earlier, head, "--") if earlier else ()),
        *repository.log(most, "--invert-grep", f"--grep=^{HOUSEKEEPING}", head, "--", *paths),
    ]
    return list(dict.fromkeys(commits))[:_RELATED_COMMITS]
