"""Keeps the list of what the runner's git ignores in a workspace, beyond the project's own .gitignore files."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ralphkit.languages import LITTER
from ralphkit.system.git.repository import Repository


class Excludes:
    def __init__(self, repository: Repository, home: Path) -> None:
        self._repository = repository
        # The first is written anew for each check-out. The second has the paths that stay ignored from then on.
        self.file, self._set_aside = home / "excludes", home / "set-aside"

    @cached_property
    def users_own(self) -> Path:
        """Return the file with the patterns that the user ignores in every repository."""
        default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git/ignore"
        return Path(self._repository.git.setting("--path", "core.excludesFile") or default)

    def write(self, extras: Sequence[str]) -> None:
        """Write the list anew, with `extras` ignored until the next time."""
        files = [file.read_bytes() for file in (self.users_own, self._set_aside) if file.is_file()]
        patterns = [*files, *map(os.fsencode, (*LITTER, *map(self.pattern_for, extras)))]
        self.file.write_bytes(b"\n".join(patterns) + b"\n")

    def add(self, paths: Sequence[str]) -> None:
        """Ignore these paths for as long as the workspace lasts."""
        for file in (self._set_aside, self.file):
            with file.open("ab") as stream:
                stream.writelines(os.fsencode(f"{self.pattern_for(path)}\n") for path in paths)

    def pattern_for(self, path: str) -> str:
        """Return the pattern, as in a .gitignore at the top, that matches just this path of the project's."""
        return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", self._repository.subfolder.to_top(path))
