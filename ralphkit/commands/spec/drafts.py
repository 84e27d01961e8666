"""Runs a session that writes specs, keeps only its specs, and prepares their commit with the README's lookup table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ralphkit.errors import InputError, RalphkitError
from ralphkit.events import Notice
from ralphkit.project.drift.lock import Lock
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import Spec, Specs
from ralphkit.project.specs.table import Cells, readme_with_current_table, rows_of
from ralphkit.prompts.parts import Prompt
from ralphkit.run.job import Job
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.project_files import ProjectFiles
from ralphkit.text import listing


@dataclass(frozen=True)
class SpecDraft:
    """Holds the specs that a session has written, and its last message."""

    # The change includes the agent's copy of the specs' README, from which only the table's rows are taken.
    change: Change
    said: str


def require_tracked_specs(repository: Repository, project: Project) -> None:
    if repository.ignored_among([f"{project.specs.folder}/topic.md"]):
        problem = "git ignores this folder, so new specs could not be committed. Take it out of .gitignore."
        raise InputError(f"{project.specs.folder}/", None, problem)


def write_specs(run: Run, project: Project, start: Change, prompt: Prompt, turn: int = 1) -> SpecDraft:
    """Run one session from `start`, and return its change without the files that are not specs."""
    job = Job(run)
    job.workspace.check_out(start, project.private_files)
    ended = job.sessions.run(project, prompt, "spec", attempt=turn)
    if ending := ended.result.unfinished:
        raise RalphkitError(f"The session {ending}, so nothing of it is kept. Run this again.")
    change, root = Change(start.base, ended.tree), job.workspace.path
    files = run.repository.changed_files(change.base, change.tree)
    if others := [path for path in files if not project.is_spec(path) or (root / path).is_symlink()]:
        run.emit(Notice(f"Only specs are kept, and not: {listing(others)}."))
    try:
        Specs.load(root, project.specs.folder, project.plan.path, ProjectFiles(root, is_checkout=False))
    except InputError as error:
        raise RalphkitError(f"The agent wrote a spec that cannot be read. Run this again.\n{error}") from None
    return SpecDraft(run.repository.without(change, others), ended.result.message.strip())


def specs_written(repository: Repository, project: Project, change: Change) -> dict[str, str | None]:
    """Return the text of each spec that the change touches, by path. A deleted spec has None."""
    edits = (edit for edit in repository.edits(change, renames=False) if edit.path != project.specs.readme.path)
    return {edit.path: repository.read_blob(edit.blob) if edit.blob else None for edit in edits}


def rows_offered(repository: Repository, project: Project, change: Change) -> Mapping[str, Cells]:
    """Return the rows of the lookup table in the agent's copy of the README."""
    path = project.specs.readme.path
    blob = repository.blobs(change.tree).get(path)
    return rows_of(Spec(path, repository.read_blob(blob))) if blob else {}


def with_specs(project: Project, written: Mapping[str, str | None]) -> Project:
    """Return the project as it would be with these specs written or deleted."""
    texts = {spec.path: spec.text for spec in project.specs.files} | dict(written)
    files = tuple(Spec(path, text) for path, text in sorted(texts.items()) if text and text.strip())
    return replace(project, specs=replace(project.specs, files=files))


def table_for(project: Project, lock: Lock, offered: Mapping[str, Cells]) -> dict[str, str]:
    """Map the README's path to its text with an updated table, unless it is current or cannot be committed."""
    specs = project.specs
    table = readme_with_current_table(specs, lock, offered) if specs.can_commit_readme else specs.readme.text
    return {specs.readme.path: table} if table != specs.readme.text else {}


def without_readme(repository: Repository, project: Project, draft: Change) -> Change:
    changed = repository.changed_files(draft.base, draft.tree)
    return repository.without(draft, [path for path in changed if path == project.specs.readme.path])


def to_commit(repository: Repository, project: Project, draft: Change) -> Change:
    """Return the change to commit: the draft's specs, and the user's README with its table brought up to date."""
    after = with_specs(project, specs_written(repository, project, draft))
    table = table_for(after, project.lock, rows_offered(repository, project, draft))
    return Change(draft.base, repository.tree_with(without_readme(repository, project, draft).tree, table))
