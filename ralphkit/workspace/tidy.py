"""Removes from a workspace whatever must never reach a commit, before git has stored it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import fsencode
from os.path import lexists, normpath
from pathlib import Path, PurePosixPath
from stat import S_IWUSR

from ralphkit.keys import REDACTED, keys_in, redact
from ralphkit.languages import ALL_LANGUAGES, is_litter
from ralphkit.project.settings.keys import Limits
from ralphkit.system.files import clock_of, has_changed_since, leads_out
from ralphkit.text import MEGABYTE, listing
from ralphkit.workspace.submodules import empty_submodule, files_of_work, work_in_submodules
from ralphkit.workspace.workspace import Workspace

_ADDED_DEPENDENCIES = "added dependencies that .gitignore does not list, which were removed: "


class Tidying:
    """Cleans up a workspace after a session. Create it before the session, and call `run` afterwards."""

    def __init__(self, workspace: Workspace, limits: Limits, spared: Sequence[str] = ()) -> None:
        self._workspace, self._limits = workspace, limits
        self._ignored = [*workspace.ignored(), *spared]
        self._started = clock_of(workspace.home)
        # What the session did that was refused. Each entry completes the sentence "the session …".
        self.refusals: list[str] = []
        # The new ignored files that were removed. A commit would lack them, so the gates must pass without them.
        self.ignored_and_removed: list[str] = []

    def run(self) -> None:
        """Remove what must not be committed, record the refusals, and take a snapshot of the rest."""
        self._workspace.mend_folder()
        self._workspace.mend_index()
        self.refusals += self._remove_new_ignored_files()
        self.refusals += self._save_all_but_submodules()

    @contextmanager
    def sparing(self) -> Iterator[None]:
        """Spare the ignored files that appear while the block runs, since the session did not make them."""
        earlier = set(self._workspace.ignored())
        yield
        self._ignored += set(self._workspace.ignored()) - earlier

    def remove_changed_ignored_files(self, but: Sequence[str]) -> None:
        """Remove the ignored paths that the session changed, except those in `but`.

        This is for a session that must leave nothing behind. `setup` recreates what was removed.
        """
        root = self._workspace.path
        ignored = (path for path in self._workspace.ignored() if not any(paths_overlap(path, each) for each in but))
        self._workspace.discard([path for path in ignored if has_changed_since(root / path, self._started)])

    def _remove_new_ignored_files(self) -> Iterator[str]:
        """Remove the session's new ignored files, except caches. Yield a refusal for unlisted dependency folders."""
        workspace = self._workspace
        new = [path for path in workspace.ignored() if not any(paths_overlap(path, old) for old in self._ignored)]
        folders = [path for path in new if PurePosixPath(path).name in ALL_LANGUAGES.dependency_folders]
        folders = [path for path in folders if not (workspace.path / path / ".gitignore").exists()]
        if folders := sorted(set(folders) - set(workspace.ignored_by_the_project(folders))):
            workspace.discard(folders)
            yield _ADDED_DEPENDENCIES + listing(folders)
        removed = [path for path in new if not self._is_a_cache(path)]
        workspace.discard(removed)
        self.ignored_and_removed += removed

    def _save_all_but_submodules(self) -> Iterator[str]:
        """Take the snapshot, with any submodule that the session has worked in put back. Yield the refusals."""
        workspace = self._workspace
        if not (work := work_in_submodules(workspace, self._started)):
            yield from save_fit_files(workspace, self._limits)
            return
        files = files_of_work(workspace, work, int(self._limits.change_mb * MEGABYTE))
        for path in work:
            empty_submodule(workspace, path)
        workspace.forget_setup()
        yield from save_fit_files(workspace, self._limits)
        workspace.work_with_submodules = workspace.repository.with_entries(workspace.tree, files)
        yield (
            f"worked inside the submodule {listing(list(work))}, where no commit of this project can hold that, so it "
            "was taken out. Block the item if the submodule has to change"
        )

    def _is_a_cache(self, path: str) -> bool:
        holds_only_litter = path.endswith("/") and not self._workspace.has_more_than_litter(path)
        return is_litter(path) or holds_only_litter or (self._workspace.path / path / "CACHEDIR.TAG").exists()


def save_fit_files(workspace: Workspace, limits: Limits) -> list[str]:
    """Remove or redact the files that must not be committed, take a snapshot, and return what was refused."""
    refusals: list[str] = []
    unsaved = workspace.unsaved()
    for check in (
        _remove_dependency_folders,
        _remove_links_out,
        _enforce_file_limit,
        _enforce_size_limit,
        _redact_keys,
    ):
        if refusal := check(workspace, limits, *unsaved):
            refusals.append(refusal)
            unsaved = workspace.unsaved()
    workspace.snapshot(unsaved)
    return refusals


def _remove_links_out(workspace: Workspace, limits: Limits, new: list[str], modified: list[str]) -> str | None:
    """Remove links that lead out of the project. Once on the user's branch, they would be read outside the sandbox."""
    root = workspace.path
    links = [path for path in (*new, *modified) if (root / path).is_symlink()]
    workspace.discard(
        gone := [path for path in links if leads_out(root, root / path) or _depends_on_location(root, path)]
    )
    return f"made a link that leads out of the project, which was removed: {redact(listing(gone))}" if gone else None


def _depends_on_location(root: Path, link: str) -> bool:
    """Say whether a link is absolute or climbs above the root, and so would lead elsewhere in the user's checkout."""
    return normpath(PurePosixPath(link).parent / (root / link).readlink()).startswith(("/", "../"))


def _remove_dependency_folders(workspace: Workspace, limits: Limits, new: list[str], modified: list[str]) -> str | None:
    marks = ALL_LANGUAGES.dependency_folder_marks
    folders = [path.removesuffix(mark) for path in new for mark in marks if path.endswith(f"/{mark}")]
    workspace.discard(folders)
    return _ADDED_DEPENDENCIES + listing(folders) if folders else None


def _enforce_file_limit(workspace: Workspace, limits: Limits, new: list[str], modified: list[str]) -> str | None:
    """Remove new files if there are more than `limits.change_files` of them. Moved files do not count."""
    excess = len(new) - sum(not lexists(workspace.path / path) for path in modified) - limits.change_files
    if excess <= 0:
        return None
    sizes = {folder: sum(path.startswith(folder) for path in new) for folder in workspace.new_folders()}
    workspace.discard(gone := _largest(sizes, excess) or new)
    return f"added over {limits.change_files:,} files (`limits.change_files`), so {listing(gone)} was removed"


def _enforce_size_limit(workspace: Workspace, limits: Limits, new: list[str], modified: list[str]) -> str | None:
    sizes, most = {path: workspace.size_of(path) for path in (*new, *modified)}, int(limits.change_mb * MEGABYTE)
    if sum(sizes.values()) > most:
        sizes |= {path: sizes[path] - len(workspace.saved(path)) for path in modified}
    workspace.discard(gone := _largest(sizes, sum(sizes.values()) - most))
    return (
        f"added over {limits.change_mb:g} MB (`limits.change_mb`), so {listing(gone)} was taken out" if gone else None
    )


def _redact_keys(workspace: Workspace, limits: Limits, new: list[str], modified: list[str]) -> str | None:
    """Redact newly written secret keys. A file with a key in its name or its link target is removed instead."""
    links = [path for path in (*new, *modified) if (workspace.path / path).is_symlink()]
    leaking = [path for path in new if keys_in(fsencode(path))]
    leaking += [path for path in links if path not in leaking and keys_in(fsencode((workspace.path / path).readlink()))]
    workspace.discard(leaking)
    for path in filter(workspace.size_of, (*new, *modified)):
        data = (file := workspace.path / path).read_bytes()
        if keys := [key for key in keys_in(data) if key not in workspace.saved(path)]:
            for key in keys:
                data = data.replace(key, REDACTED.encode())
            file.chmod(file.stat().st_mode | S_IWUSR)
            file.write_bytes(data)
            leaking.append(path)
    return f"wrote a secret key, which now reads {REDACTED}, into {redact(listing(leaking))}" if leaking else None


def paths_overlap(one: str, other: str) -> bool:
    """Say whether two paths are equal or one contains the other. Git lists a whole folder with a trailing slash."""
    return one == other or any(a.endswith("/") and b.startswith(a) for a, b in ((one, other), (other, one)))


def _largest(sizes: dict[str, int], excess: int) -> Sequence[str]:
    """Return the fewest names whose sizes add up to at least `excess`, or no names if all together fall short."""
    chosen: list[str] = []
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            chosen.append(name)
            excess -= sizes[name]
    return chosen if excess <= 0 else ()
