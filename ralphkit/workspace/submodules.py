"""Finds what a session has done inside submodules. A commit has only a submodule's id, so that work cannot land."""

import os
from collections.abc import Iterator
from contextlib import suppress
from os.path import lexists
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ralphkit.keys import keys_in
from ralphkit.system.files import has_changed_since, leads_out, remove
from ralphkit.system.git.command import Git, GitError
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import FILE_MODE, SUBMODULE_MODE, submodules_in
from ralphkit.workspace.workspace import Workspace


def work_in_submodules(workspace: Workspace, since: int) -> dict[str, list[str]]:
    """Return the files that have been changed in each submodule after `since`, which is a time from `clock_of`.

    Moving a submodule to a commit that its remote has is no such work.
    """
    recorded = workspace.submodules()
    touched = (path for path in recorded if _has_changed(workspace, workspace.place_of(path), since))
    found = {path: list(_changed_files(workspace, path, recorded[path], since)) for path in touched}
    return {path: files for path, files in found.items() if files}


def files_of_work(workspace: Workspace, work: dict[str, list[str]], most_bytes: int) -> dict[str, tuple[str, str]]:
    """Store the changed files, and return their modes and blobs. In a kept change they replace their submodules."""
    # No file with a key may be stored, and what is over the limit on size is not worth it.
    paths = (path for paths in work.values() for path in paths if 0 < workspace.size_of(path) <= most_bytes)
    files = [path for path in paths if not keys_in(os.fsencode(path) + b"\n" + (workspace.path / path).read_bytes())]
    blobs = workspace.repository.git.text(
        "hash-object", "-w", "--no-filters", "--", *(str(workspace.path / it) for it in files)
    )
    return {path: (FILE_MODE, blob) for path, blob in zip(files, blobs.split(), strict=True)}


def empty_submodule(workspace: Workspace, path: str) -> None:
    """Leave a submodule as a new clone has it, for `setup` to fill again."""
    remove(folder := workspace.file(path))
    folder.mkdir()


def without_work_in_submodules(repository: Repository, change: Change) -> Change:
    """Return a kept change with its submodules back, where `files_of_work` stand in for them."""
    edits = repository.edits(change, renames=False)
    replaced = [edit.path for edit in edits if edit.old_mode == SUBMODULE_MODE and not edit.blob]
    are_meant_to_go = any(edit.path == f"{repository.subfolder.way_up}.gitmodules" for edit in edits)
    if are_meant_to_go or not replaced:
        return change
    inside = [edit.path for edit in edits if any(PurePosixPath(edit.path).is_relative_to(each) for each in replaced)]
    return repository.without(change, inside)


def _has_changed(workspace: Workspace, folder: Path, since: int) -> bool:
    return folder.is_dir() and not leads_out(workspace.top, folder) and has_changed_since(folder, since)


def _changed_files(workspace: Workspace, path: str, recorded: str, since: int) -> Iterator[str]:
    """Compare a submodule's files with its published commit. Its git settings, which can run commands, go unused."""
    folder = workspace.place_of(path)
    with TemporaryDirectory() as scratch:
        git = workspace.git_for(folder, Path(scratch, "index"))
        if git_dir := _git_dir_of(workspace, folder):
            git = git.with_env(GIT_ALTERNATE_OBJECT_DIRECTORIES=str(git_dir / "objects"))
            with suppress(GitError):
                git.run("read-tree", _published_commit(git_dir, recorded))
        git.run("update-index", "-q", "--refresh", "--ignore-submodules", ok=(0, 1))
        nested = submodules_in(git)
        new = [f"{path}/{name}" for name in git.paths("ls-files", "--others", "--exclude-standard")]
        edited = [f"{path}/{name}" for name in git.paths("ls-files", "--modified") if name not in nested]
    for file in (*edited, *_without_build_products(workspace, new)):
        if not lexists(workspace.path / file) or has_changed_since(workspace.path / file, since):
            yield file
    for name in (name for name in nested if _has_changed(workspace, folder / name, since)):
        yield from _changed_files(workspace, f"{path}/{name}", nested[name], since)


def _without_build_products(workspace: Workspace, paths: list[str]) -> Iterator[str]:
    """Yield the new files that are text, and that the project's own rules would not ignore."""
    ignored = set(workspace.ignored_by_the_project(paths))
    for path in (path for path in paths if path not in ignored and workspace.size_of(path)):
        with (workspace.path / path).open("rb") as file:
            if b"\0" not in file.read(8000):
                yield path


def _git_dir_of(workspace: Workspace, folder: Path) -> Path | None:
    if (found := folder / ".git").is_file():
        found = folder / found.read_text(errors="replace").removeprefix("gitdir:").strip()
    return found.resolve() if found.is_dir() and not leads_out(workspace.top, found) else None


def _published_commit(git_dir: Path, recorded: str) -> str:
    """Return the submodule's current commit if a remote has it, and else the one that the project records."""
    # With no protocol allowed, a partial clone cannot fetch through a command that the agent has configured.
    git = Git(git_dir).with_env(GIT_DIR=str(git_dir), GIT_WORK_TREE=str(git_dir), GIT_ALLOW_PROTOCOL="none")
    is_local = git.text("rev-list", "-1", "HEAD", "--not", "--remotes", "--")
    return recorded if is_local else git.text("rev-parse", "HEAD")
