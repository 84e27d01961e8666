"""Finds one of the user's git hooks, and the files of it that the repository tracks. Git runs hooks at the top."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ralphkit.system.files import leads_out, remove, without_links_out
from ralphkit.system.git.repository import Repository
from ralphkit.system.user_files import MOST_BYTES

HOOK_NAMES = ("pre-commit", "commit-msg")


@dataclass(frozen=True)
class GitHook:
    repository: Repository
    name: str

    @property
    def script(self) -> Path:
        """Return the file that git would run."""
        return self.repository.hooks_folder / self.name

    @property
    def is_installed(self) -> bool:
        return self.script.is_file() and os.access(self.script, os.X_OK)

    @property
    def is_huskys(self) -> bool:
        """Say whether this is one of Husky's hooks, which are in `_` and call the scripts beside that folder."""
        return self.script.parent.name == "_"

    @property
    def folder(self) -> Path:
        return self.script.parent.parent if self.is_huskys else self.script.parent

    @property
    def tracked_folder(self) -> str | None:
        """Return the hook's folder as a path from the top, or None if it is no part of the work tree."""
        return self._in_work_tree(self.folder)

    @property
    def tracked_script(self) -> str | None:
        """Return the path from the top of the script that does the hook's work, even if it is gone."""
        return self._in_work_tree(self.folder / self.name)

    @property
    def text(self) -> str:
        file = self.folder / self.name
        return file.read_text(errors="replace") if file.is_file() and file.stat().st_size < MOST_BYTES else ""

    @contextmanager
    def lending_untracked_neighbours(self, workspace: Path) -> Iterator[None]:
        """Link what only the user's folder of hooks has, such as Husky's helpers, into a workspace for a while."""
        folder = without_links_out(workspace, self.tracked_folder) if self.tracked_folder else None
        entries = self.folder.iterdir() if self.folder.is_dir() else ()
        links = (
            {folder / it.name: it for it in entries if not os.path.lexists(folder / it.name)}
            if folder and folder.is_dir()
            else {}
        )
        for link, entry in links.items():
            link.symlink_to(entry)
        try:
            yield
        finally:
            for link in links:
                remove(link)

    def _in_work_tree(self, path: Path) -> str | None:
        root = self.repository.top.resolve()
        inside = None if leads_out(root, path) else Path(os.path.realpath(path)).relative_to(root)
        return inside.as_posix() if inside and inside.parts and inside.parts[0] != ".git" else None
