"""Makes the git repository that a way works in, and brings each round's specs into it."""

import os
import shutil
import subprocess

import yaml

from ralphkit.errors import RalphkitError
from ralphkit.project.settings.loading import SETTINGS_FILE

# The user's own identity, signing key and hooks must play no part.
_GIT_CONFIG = {
    "user.name": "Outcomes",
    "user.email": "outcomes@example.com",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/hooks",
    "core.excludesFile": os.devnull,
}


class Project:
    def __init__(self, task, settings, folder):
        self._task, self.root = task, folder / "project"
        task.copy_start(self.root)
        # With workspaces of its own, a way leaves nothing in the user's cache folder.
        (self.root / SETTINGS_FILE).write_text(yaml.safe_dump({"workspaces": str(folder / "workspaces"), **settings}))
        self._git("init", "--initial-branch=main", "--template=")
        for key, value in _GIT_CONFIG.items():
            self._git("config", key, value)

    def begin_round(self, number):
        """Commit the specs of this round, and return the commit."""
        shutil.rmtree(self.root / "specs", ignore_errors=True)
        self._task.lay_out("specs", number, self.root / "specs")
        self._git("add", "--all")
        self._git("commit", "--allow-empty", "--message", "Edit the specs" if number > 1 else "Start from the specs")
        return self._git("rev-parse", "--short", "HEAD")

    def copy_to(self, target):
        """Copy the files that are committed on the branch, which is all that a user would get from a clone."""
        self._git("clone", ".", str(target))
        shutil.rmtree(target / ".git")

    def _git(self, *arguments):
        ran = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        if ran.returncode:
            raise RalphkitError(f"`git {arguments[0]}` failed in {self.root}: {ran.stderr.strip()}")
        return ran.stdout.strip()
