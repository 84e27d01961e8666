"""Lets a command run a second time on the files that it found the first time, ignored ones included.

Otherwise a test could pass on what its own first run has left, and be called flaky although every new clone is red.
"""

import shutil
from contextlib import suppress
from itertools import islice
from os.path import lexists
from pathlib import Path

from ralphkit.languages import ALL_LANGUAGES, is_litter
from ralphkit.system.files import clock_of, remove, tree
from ralphkit.system.git.repository import Change
from ralphkit.text import MEGABYTE
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.setup import Setup

# Every test gate pays for the copies, so large folders, such as dependencies and build products, get none.
_MOST_FILES, _MOST_BYTES = 200, 20 * MEGABYTE


class StartingFiles:
    """Records the workspace's files when it is made, for `restore` to bring back."""

    def __init__(self, commands: Commands, change: Change) -> None:
        self._commands, self._workspace, self._change = commands, commands.workspace, change
        self._copies = self._workspace.home / "starting-files"
        self._paths = {path.rstrip("/") for path in self._workspace.beyond_the_tree()}
        remove(self._copies)
        self._copied = self._copy_small_ones()
        self._moment = clock_of(self._workspace.home)

    def restore(self) -> None:
        """Bring the files back. Where there is no copy, remove what has been written, and run `setup` again."""
        workspace, large = self._workspace, sorted(self._paths - self._copied)
        workspace.restore(self._change, sparing=[path for path in large if not is_litter(path)])
        for path in {path.rstrip("/") for path in workspace.beyond_the_tree()}.difference(large):
            remove(workspace.place_of(path))
        for path in self._copied:
            _copy(self._copy_of(path), workspace.file(path))
        for stand_in in ("home", "tmp"):
            self._remove_written_files(workspace.scratch / stand_in)
        written = (file for path in large for file in self._remove_written_files(workspace.place_of(path)))
        removed = [str(file.relative_to(workspace.top)) for file in written]
        is_any_gone = not all(lexists(workspace.path / path) or is_litter(path, ALL_LANGUAGES.caches) for path in large)
        if is_any_gone or not all(is_litter(file, ALL_LANGUAGES.caches) for file in removed):
            workspace.forget_setup()
            Setup(self._commands).run_if_needed()

    def remove_new_ones(self) -> None:
        """Remove the ignored paths that have appeared since, except for caches."""
        root = self._workspace.path
        new = (
            path for path in self._workspace.ignored() if path.rstrip("/") not in self._paths and not is_litter(path)
        )
        old_folders = tuple(f"{path}/" for path in self._paths)
        self._workspace.discard(
            [it for it in new if not it.startswith(old_folders) and not (root / it / "CACHEDIR.TAG").exists()]
        )

    def _copy_of(self, path: str) -> Path:
        return self._copies / self._workspace.repository.subfolder.to_top(path)

    def _copy_small_ones(self) -> set[str]:
        copied, files_left, bytes_left = set(), _MOST_FILES, _MOST_BYTES
        for path in (path for path in sorted(self._paths) if not is_litter(path)):
            source = self._workspace.place_of(path)
            files = list(islice(tree(source), files_left + 1)) if lexists(source) else []
            size = sum(file.lstat().st_size for file in files)
            is_plain = all(file.is_symlink() or file.is_file() or file.is_dir() for file in files)
            if (
                len(files) <= files_left
                and size <= bytes_left
                and is_plain
                and source.parent.resolve() == source.parent
            ):
                _copy(source, self._copy_of(path))
                copied.add(path)
                files_left, bytes_left = files_left - len(files), bytes_left - size
        return copied

    def _remove_written_files(self, top: Path) -> list[Path]:
        """Remove what has been written under a path since. Return those files, and any folder that has lost one."""
        written = list(filter(self._is_written, tree(top))) if lexists(top) else []
        files = [file for file in written if file.is_symlink() or not file.is_dir()]
        folders = sorted(set(written) - {*files, top}, reverse=True)
        # A folder that has changed, with nothing new in it, has had something deleted.
        emptied = set(written) - {*files, *(path.parent for path in written)}
        for delete in (*(file.unlink for file in files), *(folder.rmdir for folder in folders)):
            with suppress(OSError):  # A folder may have older files, and a container's may be read-only.
                delete()
        return [*files, *emptied]

    def _is_written(self, path: Path) -> bool:
        # A copy can keep its old time of writing. The other time also moves when an installer links to the file.
        stat = path.lstat()
        return max(stat.st_mtime_ns, stat.st_ctime_ns if stat.st_nlink == 1 else 0) > self._moment


def _copy(source: Path, target: Path) -> None:
    """Make `target` like `source`, which may be a file, a link, a folder or missing."""
    remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True)
    elif lexists(source):
        shutil.copy2(source, target, follow_symlinks=False)
