"""Runs the session that writes acceptance tests, in a workspace that has no source code."""

from collections.abc import Sequence
from posixpath import splitext

from ralphkit.events import Notice
from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.planning.scope import Scope
from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.project.signs import is_sign
from ralphkit.prompts.item_brief import index_part, sign_part
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.prompts.spec_parts import standing_parts
from ralphkit.run.job import Job
from ralphkit.run.run import Run
from ralphkit.system.files import remove
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import FILE_MODE, PROGRAM_MODE, Edit
from ralphkit.system.packaged import render_packaged
from ralphkit.text import listing
from ralphkit.workspace.workspace import Workspace, cache_folder

_DOC_ENDINGS = (".md", ".mdx", ".rst", ".adoc")
_ALSO_SHOWN = ("README*", ".gitignore", "/docs/", "/doc/", *ALL_LANGUAGES.manifests, *ALL_LANGUAGES.runner_files)
_SIGNS, _STANDING = 100, 200


def write_blind(run: Run, project: Project, head: str, scope: Scope) -> tuple[Change, str | None]:
    """Return the tests that a session writes for the scope as a change on `head`, and what went wrong, if anything."""
    repository = run.repository
    # A session that did not see the waiting tests could write others under the same names.
    tree = repository.tree_with(head, {path: file.text for path, file in project.lock.waiting.items()})
    blind = repository.commit_of_only(tree, [path for path in repository.blobs(tree) if _is_shown(project, path)])
    # The usual workspace has ignored files, such as what the source was compiled into.
    workspace = Workspace(repository, halt=run.halt, home=cache_folder(repository.root, "-acceptance"))
    try:
        workspace.wipe()
        workspace.check_out(Change.at(blind), [path for path in project.private_files if _is_shown(project, path)])
        remove(workspace.file_from_top(".git/packed-refs"))  # The user's tags lead to the source.
        ended = Job(run, workspace=workspace).sessions.run(project, _prompt(project, scope), "acceptance")
    finally:
        workspace.wipe()
    edits = repository.edits(Change(blind, ended.tree), renames=False)
    kept = {edit.path: (edit.mode, edit.blob) for edit in edits if edit.blob and _adds_tests(repository, project, edit)}
    if others := [edit.path for edit in edits if edit.path not in kept]:
        run.emit(Notice(f"Only new tests are kept, so the change to {listing(others)} is not."))
    return Change(head, repository.with_entries(head, kept)), ended.result.unfinished


def _is_shown(project: Project, path: str) -> bool:
    if project.is_steering(path):
        return project.is_spec(path) or is_sign(path)
    is_about_the_code = splitext(path)[1].lower() in _DOC_ENDINGS or matches(_ALSO_SHOWN, [path])
    return matches(project.settings.tests, [path]) or (is_about_the_code and not is_source(path))


def _adds_tests(repository: Repository, project: Project, edit: Edit) -> bool:
    """Say whether an edit is to a test file, and leaves all of its old lines in place."""
    is_a_test = matches(project.settings.tests, [edit.path]) and not project.is_steering(edit.path)
    if not (is_a_test and edit.mode in (FILE_MODE, PROGRAM_MODE)) or edit.path in project.lock.waiting:
        return False
    old, new = (repository.read_blob(blob).splitlines() if blob else [] for blob in (edit.old_blob, edit.blob))
    return _are_all_in(old, new)


def _are_all_in(old: Sequence[str], new: Sequence[str]) -> bool:
    rest = iter(new)
    return all(line in rest for line in old)


def _prompt(project: Project, scope: Scope) -> Prompt:
    instructions = render_packaged("briefs/acceptance.md", settings=project.settings)
    parts = [
        Part("instructions", instructions, stable=True),
        *(sign_part(sign, _SIGNS) for sign in project.signs),
        index_part(project),
        *standing_parts(project.specs, None, set(scope.refs), _STANDING),
        Part("specs", "".join(map(str, scope.sections))),
    ]
    return fit(parts, project.settings.limits.prompt)
