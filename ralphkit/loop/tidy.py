"""Taking out of a workspace what must never reach a commit, before git has read it."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import PurePosixPath

from ralphkit.keys import REDACTED, keys_in
from ralphkit.project.settings import Limits
from ralphkit.system.workspace import LITTER, Workspace
from ralphkit.text import MEGABYTE, listing

_DEPENDENCY_FOLDERS = ("node_modules", ".venv")


class Tidying:
    """Made before a session, and run after it."""

    def __init__(self, workspace: Workspace, limits: Limits) -> None:
        self._workspace, self._limits = workspace, limits
        self._ignored = workspace.ignored()
        # Each completes a sentence about the session.
        self.refusals: list[str] = []
        # A commit would lack these, so the gates must do without them.
        self.ignored_and_removed: list[str] = []

    def run(self) -> None:
        self._workspace.path.mkdir(exist_ok=True)
        self.refusals += [*self._ignored_files(), *self._excess(), *self._keys()]

    def _ignored_files(self) -> Iterator[str]:
        workspace = self._workspace
        new = [path for path in workspace.ignored() if not any(_nest(path, old) for old in self._ignored)]
        folders = [path for path in new if PurePosixPath(path).name in _DEPENDENCY_FOLDERS]
        folders = [path for path in folders if not (workspace.path / path / ".gitignore").exists()]
        if folders := sorted(set(folders) - set(workspace.ignored_by_the_project(folders))):
            workspace.discard(folders)
            yield f"added dependencies that .gitignore does not list, which were removed: {listing(folders)}"
        removed = [path for path in new if not self._is_a_cache(path)]
        workspace.discard(removed)
        self.ignored_and_removed += removed

    def _is_a_cache(self, path: str) -> bool:
        is_litter = any(fnmatch(part, pattern) for part in PurePosixPath(path).parts for pattern in LITTER)
        holds_only_litter = path.endswith("/") and not self._workspace.has_more_than_litter(path)
        return is_litter or holds_only_litter or (self._workspace.path / path / "CACHEDIR.TAG").exists()

    def _excess(self) -> Iterator[str]:
        workspace, limits = self._workspace, self._limits
        new, modified = workspace.unsaved()
        if len(new) > limits.change_files:
            # The fullest folders go first.
            entries = {entry: [path for path in new if _nest(path, entry)] for entry in workspace.new_folders()}
            groups = _largest({entry: len(paths) for entry, paths in entries.items()}, len(new) - limits.change_files)
            workspace.discard(gone := groups or new)
            yield f"added over {limits.change_files:,} files (`limits.change_files`), so {listing(gone)} was removed"
            new, modified = workspace.unsaved()
        sizes = {path: workspace.size_of(path) for path in (*new, *modified)}
        most = int(limits.change_mb * MEGABYTE)
        if sum(sizes.values()) > most:
            sizes |= {path: max(0, sizes[path] - len(workspace.saved(path))) for path in modified}
        if gone := _largest(sizes, sum(sizes.values()) - most):
            workspace.discard(gone)
            yield f"added over {limits.change_mb:g} MB (`limits.change_mb`), so {listing(gone)} was taken out"

    def _keys(self) -> Iterator[str]:
        workspace, leaking = self._workspace, []
        for path in (path for paths in workspace.unsaved() for path in paths if workspace.size_of(path)):
            data = (workspace.path / path).read_bytes()
            if keys := [key for key in keys_in(data) if key not in workspace.saved(path)]:
                for key in keys:
                    data = data.replace(key, REDACTED.encode())
                (workspace.path / path).write_bytes(data)
                leaking.append(path)
        if leaking:
            yield f"wrote a secret key, which now reads {REDACTED}, into {listing(leaking)}"


def _nest(one: str, other: str) -> bool:
    """Git names a whole folder, with a slash, where it can."""
    return one == other or any(a.endswith("/") and b.startswith(a) for a, b in ((one, other), (other, one)))


def _largest(sizes: dict[str, int], excess: int) -> Sequence[str]:
    """As few as make up for `excess`. None if all of them do not."""
    chosen: list[str] = []
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            chosen.append(name)
            excess -= sizes[name]
    return chosen if excess <= 0 else ()
