"""Runs local git commands. A push runs the user's hooks, so remote.py runs it like any other command instead."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.system.process.children import child

# These say who the user is and how they connect. Any other GIT_ variable, such as those that a hook inherits,
# could point git at another repository or index.
_HARMLESS_VARIABLES = (
    "GIT_ASKPASS",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_VALUE_",
    "GIT_EXEC_PATH",
    "GIT_SSH",
    "GIT_SSL_",
)
_MISSING_OBJECT = re.compile(
    r"bad (tree )?object|invalid object|unable to read (tree|sha1)|not a valid( '\w+')? object", re.I
)


def environment_without_git_overrides() -> dict[str, str]:
    """Return the environment without the GIT_ variables that could point git at another repository or index."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_HARMLESS_VARIABLES)
    }


def nul_joined(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


@cache
def _program() -> str:
    if not (found := shutil.which("git")):
        raise RalphkitError("git is not on PATH. Install git 2.32 or newer.")
    return found


class GitError(RalphkitError):
    @property
    def lacks_an_object(self) -> bool:
        return bool(_MISSING_OBJECT.search(str(self)))


@dataclass(frozen=True)
class Git:
    """Runs git in one folder, with extra settings and environment variables."""

    cwd: Path
    config: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)

    def with_config(self, config: Mapping[str, str]) -> "Git":
        return replace(self, config={**self.config, **config})

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """Run git and return its output. Raise GitError unless its exit code is in `ok`."""
        options = [part for key, value in self.config.items() for part in ("-c", f"{key}={value}")]
        env = {**environment_without_git_overrides(), "LC_ALL": "C", **self.env}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with child([_program(), "--no-optional-locks", *options, *args], cwd=self.cwd, env=env, **pipes) as process:
            try:
                output, stderr = process.communicate(stdin)
            except KeyboardInterrupt:
                process.communicate()
                raise
        if process.returncode not in ok:
            raise GitError(f"git {args[0]} failed: {stderr.decode(errors='replace').strip()}")
        return output

    def text(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        """Run git and return its output as text, without the final newline."""
        return os.fsdecode(self.run(*args, stdin=stdin, ok=ok)).removesuffix("\n")

    def paths(self, command: str, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """Run a git command with `-z`, and return the NUL-separated entries of its output."""
        return os.fsdecode(self.run(command, "-z", *args, stdin=stdin, ok=ok)).split("\0")[:-1]

    def setting(self, *args: str) -> str:
        """Return a value from `git config`, or an empty string if it is not set."""
        return self.text("config", *args, ok=(0, 1))
