"""Gathers an item's brief, in the same way for `build`, `build --dry-run` and `prompt`."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from ralphkit.agents.registry import is_built_in, require_installed_agent
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.trailers import SUBJECT_WIDTH, WITHOUT_HOUSEKEEPING, commits_of_items, landings
from ralphkit.prompts.item_brief import Brief
from ralphkit.prompts.parts import Prompt
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.progress import Progress
from ralphkit.session.sessions import MOST_LAST_WORDS
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.packaged import render_packaged
from ralphkit.text import clip, fenced, one_line
from ralphkit.verify.proof.waiting_tests import tests_due_with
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
    brief = Brief(
        project,
        item,
        is_built_in(project.settings),
        _related_commits(repository, project, item, head),
        last_failure,
        [*progress.hints, *more_hints],
        _earlier_landing(repository, item, head),
        tests_due_with(project, [item]),
    )
    return brief, kept


def evidence_prompt(repository: Repository, project: Project, item: Item, progress: Progress, request: str) -> Prompt:
    """Return the prompt of a session that judges an item's failure: `request`, the failure and the kept change."""
    failure, kept = progress.failure, repository.kept(progress.ref)
    texts = failure.detail if failure else "", clip(progress.said, MOST_LAST_WORDS)
    detail, said = (fenced(text) if text else "" for text in texts)
    evidence = render_packaged(
        "briefs/evidence.md", failure=failure, detail=detail, said=said if said != detail else ""
    )
    diff, tree = (repository.diff(kept), f"{kept.tree}:PATH") if kept else ("", "")
    changed = repository.changed_files(kept.base, kept.tree) if kept else []
    # A test that stands in the way may belong to another section.
    tests = {path for record in project.lock.sections.values() for path in record.tests}
    failing = sorted(path for path in tests if failure and PurePosixPath(path).stem in failure.reason + failure.detail)
    brief = Brief(project, item, is_built_in=True, waiting_tests=tests_due_with(project, [item]))
    return brief.prompt_for_judging(request, evidence, diff, tree, [*changed, *failing])


def _earlier_landing(repository: Repository, item: Item, head: str) -> str:
    """Return the short id of the commit that has landed this very item before, if it has been reopened since."""
    found = landings(repository, "--all-match", f"--grep=^Ralph-Item: {item.id}$", *_recent(head)) if head else ()
    return next((each.commit[:7] for each in found if each.title == one_line(item.title, SUBJECT_WIDTH)), "")


def _recent(head: str) -> list[str]:
    """Return the options of `git log` for recent history. A search that finds nothing would read all of it."""
    return ["--ignore-missing", head, f"^{head}~{_RECENT_COMMITS}"]


def _related_commits(repository: Repository, project: Project, item: Item, head: str) -> list[str]:
    """List the commits of the items that this one builds on, then the latest at its `paths`, or anywhere if none."""
    if not head:
        return []
    most = f"-{_RELATED_COMMITS}"
    paths = [f"./{path}" for path in project.plan.inherited(item, "paths") if ".." not in path]
    paths = paths or repository.subfolder.pathspecs
    commits = [
        *commits_of_items(repository, head, project.plan.inherited(item, "after")),
        *repository.log(most, *WITHOUT_HOUSEKEEPING, *_recent(head), "--", *paths),
    ]
    return list(dict.fromkeys(commits))[:_RELATED_COMMITS]
