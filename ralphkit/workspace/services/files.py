"""Finds the files that services write into a workspace, and takes them out again."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ralphkit.languages import ALL_LANGUAGES, is_litter
from ralphkit.workspace.tidy import paths_overlap
from ralphkit.workspace.workspace import Workspace


class ServiceFiles:
    """Counts as the services' own what changes while they start or stop, when no command runs, and what they hold open.

    Make it before they start.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        new, modified = workspace.unsaved()
        self.began_on_base = not modified and workspace.tree == workspace.base()
        self._ignored_at_first, self._unsaved_at_first = workspace.ignored(), {*new, *modified}
        # These are the files that the services have made, each with its time of writing.
        self._made: dict[str, int | None] = {}
        # These are tracked files. Each has its time of writing, as a command that edits it later makes it its own.
        self._written: dict[str, int | None] = {}

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note what is written while the block runs. New files are ignored from now on, so no change can hold them."""
        workspace = self._workspace
        ignored, unsaved = workspace.ignored(), self._unsaved()
        unsaved -= {path for path, time in self._written.items() if time == self._time_of(path)}
        (setting_aside := ExitStack()).enter_context(workspace.setting_aside(except_names=ALL_LANGUAGES.lock_files))
        try:
            yield
        finally:  # After Ctrl-C too, since the work so far is then kept.
            setting_aside.close()
            self._made |= {path: self._time_of(path) for path in _apart_from(ignored, workspace.ignored())}
            self._written = {path: self._time_of(path) for path in self._unsaved() - unsaved}

    def stop_and_remove(self, stop: Callable[[], None], held_open: Iterable[Path]) -> list[str]:
        """Call `stop` to end the services, and undo what they have written. Caches stay.

        Return the files among these that a command may have written too, and that a commit could have had.
        """
        workspace, root = self._workspace, self._workspace.path
        root.mkdir(exist_ok=True)  # An agent may have done anything to the workspace.
        workspace.mend_index()
        edited = [path for path, time in self._made.items() if time != self._time_of(path)]
        with self.noting():
            stop()
        held = {str(file.relative_to(root)) for file in held_open if file.is_relative_to(root)}
        new = _apart_from(self._ignored_at_first, workspace.ignored())
        ignored = [path for path in new if path in self._made or any(paths_overlap(path, each) for each in held)]
        kept = [path for path in ignored if is_litter(path) or (root / path / "CACHEDIR.TAG").exists()]
        others = {*self._written, *(held & self._unsaved())} - self._unsaved_at_first
        in_doubt = [path for path in {*edited, *(others & held)} if not is_litter(path)]
        in_doubt = sorted(set(in_doubt).difference(workspace.ignored_by_the_project(in_doubt)))
        workspace.discard(sorted({*ignored, *others}.difference(kept)))
        return in_doubt

    def _unsaved(self) -> set[str]:
        return {path for paths in self._workspace.unsaved() for path in paths}

    def _time_of(self, path: str) -> int | None:
        with suppress(OSError):
            return (self._workspace.path / path).lstat().st_mtime_ns
        return None


def _apart_from(earlier: list[str], paths: list[str]) -> list[str]:
    return [path for path in paths if not any(paths_overlap(path, each) for each in earlier)]
