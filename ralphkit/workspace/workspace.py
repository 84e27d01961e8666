"""Manages a workspace, which is a private copy of the project where agents and gates run.

Two git folders track its files. The one inside it belongs to the agent and is recreated for every session. The runner
never reads that one: it goes through the user's repository, with an index of its own.

It holds the whole repository, and paths are from the project's folder in it, as in `Repository`.
"""

import errno
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ralphkit.errors import InputError
from ralphkit.languages import LITTER
from ralphkit.languages.language import CommandPlace
from ralphkit.project.layout import OWN_PLAN
from ralphkit.project.settings.loading import load_settings
from ralphkit.system.files import remove, remove_many, without_links_out
from ralphkit.system.git.command import Git, GitError, nul_joined
from ralphkit.system.git.holding import Holder, release_objects
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import submodules_in
from ralphkit.system.packaged import REPORTERS
from ralphkit.system.process.halt import Halt, in_a_thread
from ralphkit.system.process.strays import MARK
from ralphkit.workspace.agents_git import forget_blank_clone, renew_agents_git
from ralphkit.workspace.environment import command_environment
from ralphkit.workspace.excludes import Excludes
from ralphkit.workspace.homes import key_of, workspaces_folder
from ralphkit.workspace.owners import note_owner
from ralphkit.workspace.presence import Presence
from ralphkit.workspace.respelling import minding_case, respelt_files, restore_spelling, same_files
from ralphkit.workspace.services.running import RunningServices

_MOST_FILES_OF_A_SMALL_FOLDER = 50
_LEAST_FREE_BYTES = 100_000


class Unsaved(NamedTuple):
    """Lists the files that differ from the last check-out or snapshot."""

    new: list[str]
    modified: list[str]


def cache_folder(root: Path, purpose: str = "") -> Path:
    """Return the folder for a workspace of the project at `root`. `purpose` is a suffix for its name."""
    parent = workspaces_folder()
    with suppress(InputError):  # `clean --all` and recovery have to work with broken settings.
        parent = (load_settings(root, OWN_PLAN).workspaces_folder or parent).resolve()
    return parent / (key_of(root) + purpose)


class Workspace:
    def __init__(
        self, repository: Repository, job: int = 1, halt: Halt | None = None, home: Path | None = None
    ) -> None:
        self.repository, self.job, self.halt = repository, job, halt or Halt()
        root = repository.root
        self.home = home or cache_folder(root, "" if job == 1 else f"-job{job}")
        # The copy of the repository, and the project's folder in it.
        self.top = self.home / "job" / repository.top.name
        self.path = self.top / root.relative_to(repository.top)
        self.services = RunningServices(self.home / "services")
        self.junit_report = self.home / "reports" / "junit.xml"
        # Holds the folders that stand in for the user's home folder and /tmp in a sandbox.
        self.scratch = self.home / "scratch"
        # Records that `setup` has run.
        self.setup_stamp = self.home / "set-up.json"
        self.pid_file = self.home / "command.pid"
        # The tree or commit of the last check-out or snapshot. It is empty if that was interrupted.
        self.tree = ""
        # If the last session worked inside a submodule, this tree has that work too, as plain files.
        self.work_with_submodules: str | None = None
        # Until it is wiped, such a workspace may have anything wrong with it.
        self.is_from_earlier_run, self._has_checked_out = self.home.exists(), False
        self._holder = Holder(repository, self.home.name)
        self._presence = Presence(self.home)
        self._index = self.home / "index"
        self._excludes = Excludes(repository, self.home)
        # It runs at the top, since a command may have put anything in the place of the project's folder.
        self._git, self._subfolder = self.git_for(self.top, self._index), repository.subfolder

    @classmethod
    def all_of(cls, repository: Repository) -> list["Workspace"]:
        """Return the repository's workspaces that runs have left on this machine."""
        first, found = cls(repository), []
        parents = {first.home.parent, workspaces_folder()}
        for home in sorted(home for parent in parents for home in parent.glob(f"{first.home.name}*/")):
            if named := re.fullmatch(r"\w+(?:-job(\d+)|-(worker\d+|mirror\d+|acceptance))?", home.name):
                found.append(cls(repository, 0 if named[2] else int(named[1] or 1), home=home))
        return found

    def git_for(self, folder: Path, index: Path) -> Git:
        """Return a `Git` that compares a folder of the workspace with an index, through the user's repository."""
        # The user's own values of the last two describe the file system of their checkout.
        settings = {"core.excludesFile": str(self._excludes.file), "core.fileMode": "true", "core.symlinks": "true"}
        git = self.repository.with_index(index).with_config(settings)
        return Git(folder, git.config, git.env).with_env(
            GIT_DIR=str(self.repository.git_dir), GIT_WORK_TREE=str(folder)
        )

    def environment(self, for_setup: bool = False) -> dict[str, str]:
        above = [folder for folder in self.path.parents if folder.is_relative_to(self.top)]
        variables = command_environment(CommandPlace(self.repository.root, self.path, for_setup), above)
        return {
            **variables,
            "RALPHKIT_JUNIT": str(self.junit_report),
            "RALPHKIT_REPORTERS": str(REPORTERS),
            "RALPHKIT_JOB": str(self.job),
            MARK: str(self.pid_file),
        }

    @cached_property
    def borrowed_objects(self) -> list[Path]:
        """Return the object folders of the user's repository and its alternates, which the agent's git reads."""
        listed = self.repository.git.with_config({"core.quotePath": "false"}).text("count-objects", "-v").splitlines()
        lenders = (Path(line.removeprefix("alternate: ")) for line in listed if line.startswith("alternate: "))
        return [self.repository.git_path("objects"), *lenders]

    def file(self, name: str) -> Path:
        """Return a path that the runner can safely read or write, after deleting any link on it that leads outside."""
        return self.file_from_top(self._subfolder.to_top(name))

    def file_from_top(self, name: str) -> Path:
        """Return the same as `file`, for a path from the top of the repository."""
        return without_links_out(self.top, name)

    def place_of(self, path: str) -> Path:
        """Return the absolute form of a path, with no `..` in it."""
        return self.top / self._subfolder.to_top(path)

    def mend_folder(self) -> None:
        """See that the way from the top to the project's folder has only real folders, and no repository of its own."""
        for folder in (each for each in (*reversed(self.path.parents), self.path) if self.top in each.parents):
            remove(folder / ".git" if folder.is_dir() and not folder.is_symlink() else folder)
        self.path.mkdir(parents=True, exist_ok=True)

    def require_space(self) -> None:
        """Raise OSError if the disk is nearly full. Otherwise a full disk would be blamed on one item after another."""
        if shutil.disk_usage(self.top).free < _LEAST_FREE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))

    def check_out(self, change: Change, extras: Sequence[str], files_already_match: bool = False) -> None:
        """Make the workspace hold just `change`, and the checkout's untracked `extras`. Ignored files stay.

        Pass `files_already_match` if nothing has run since the snapshot or check-out that gave the change's tree.
        """
        try:
            self._check_out(change, extras, files_already_match)
        except (GitError, OSError, ValueError):  # Whatever is wrong with a workspace, it can be made again.
            self.wipe()
            self._check_out(change, extras, files_already_match=False)

    def _check_out(self, change: Change, extras: Sequence[str], files_already_match: bool) -> None:
        for folder in (self.top, self.junit_report.parent, self.scratch):
            folder.mkdir(parents=True, exist_ok=True)
        if self._presence.begin():
            note_owner(self.home, self.repository.root)
        if not self._has_checked_out:
            self._index.with_suffix(".lock").unlink(missing_ok=True)  # left by a git that was killed
            for leftover in (
                self.pid_file,
                self.junit_report,
                *(it for it in self.scratch.iterdir() if not it.is_dir()),
            ):
                remove(leftover)
            forget_blank_clone(self.home)
            if not self._is_index_whole():
                remove(self._index)
        self._has_checked_out = True
        self._excludes.write(extras)
        self.restore(change, files_already_match)
        for name in extras:
            with suppress(FileNotFoundError):  # The user has deleted it since the list was made.
                self._copy_in(name)

    def restore(self, change: Change, files_already_match: bool = False, sparing: Sequence[str] = ()) -> None:
        """Reset the files to `change`, and recreate the agent's git folder. Ignored files and `sparing` stay."""
        self.tree, self.work_with_submodules = "", None
        self._holder.hold(change.tree, change.base)
        if not files_already_match:
            self._git.run("read-tree", "--reset", "-u", change.tree)
            if self._ignores_case:
                restore_spelling(self._git)
        self.tree = change.tree
        self._git.run("clean", "-ffdq", *(f"--exclude={self._excludes.pattern_for(path)}" for path in sparing))
        self.mend_folder()
        (self.home / "base").write_text(change.base)
        folder = renew_agents_git(self.repository, self.top / ".git", self.home, change.base)
        shutil.copy2(self._index, folder / "index")
        shutil.copy2(self._excludes.file, folder / "info/exclude")

    def mend_index(self) -> None:
        """Write the runner's index anew if it has been damaged since the last check-out, and leave the files alone."""
        if self.tree and not self._is_index_whole():
            remove(self._index)
            self._git.run("read-tree", self.tree)
            self._git.run("update-index", "-q", "--refresh", "--ignore-submodules", ok=(0, 1))

    def all_work(self) -> str:
        """Return a tree with all that has been done since the last check-out, inside submodules too."""
        return self.work_with_submodules or self.snapshot()

    def snapshot(self, unsaved: Unsaved | None = None) -> str:
        """Store the files as a git tree and return its id. Only the files count, not any commits the agent made."""
        new, modified = (list(map(self._subfolder.to_top, paths)) for paths in unsaved or self.unsaved())
        if old_spellings := same_files(self.top, modified, new):
            self._git.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(old_spellings))
            modified = [path for path in modified if path not in old_spellings]
        # Avoid `git add`: it reads a submodule's own git settings, and runs the commands that they name.
        if paths := [*new, *_not_replaced_by(new, modified)]:
            self.tree = ""
            flags = ("--add", "--remove", "--replace", "-z", "--stdin")
            minding_case(self._git).run("update-index", *flags, stdin=nul_joined(paths))
        if not self.tree:
            self.tree = self._git.text("write-tree")
            self._holder.hold(self.tree)
        return self.tree

    def snapshot_of_known_files(self) -> str:
        """Take a snapshot that leaves out new files, and return its tree."""
        return self.snapshot(self.unsaved()._replace(new=[]))

    def base(self) -> str:
        """Return the base commit of the last check-out."""
        return (self.home / "base").read_text()

    def fingerprint(self, names: Iterable[str], salt: str) -> str:
        """Return a hash of `salt` and the current content of the files with these names, in any folder."""
        patterns = (f":(glob)**/{name}" for name in names)
        digest = hashlib.sha256(salt.encode())
        for path in sorted(self._listed("--cached", "--others", "--exclude-standard", "--", *patterns)):
            if self.size_of(path):
                with (self.path / path).open("rb") as stream:
                    digest.update(os.fsencode(path) + hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()

    def bring(self, names: Sequence[str]) -> None:
        """Copy these paths from the user's checkout and ignore them, so that they stay and never join a change."""
        self._excludes.add(names)
        for name in names:
            self._copy_in(name)

    @contextmanager
    def setting_aside(self, except_names: Sequence[str]) -> Iterator[None]:
        """Ignore from now on the files that appear while the block runs, except those named in `except_names`."""
        earlier = set(self._untracked())
        yield
        files = self._untracked()
        for entry in self._untracked("--directory", "--no-empty-directory"):
            within = [file for file in files if file.startswith(entry)]
            # A big folder holds dependencies. An agent may later add project files to a small one.
            is_big = len(within) > _MOST_FILES_OF_A_SMALL_FOLDER and earlier.isdisjoint(within)
            paths = [entry] if is_big else [file for file in within if file not in earlier]
            self._excludes.add([path for path in paths if Path(path).name not in except_names])

    def tracked(self) -> list[str]:
        """Return the files of the last check-out or snapshot."""
        return self._listed("--cached")

    def ignored(self) -> list[str]:
        """Return the ignored paths. A folder that is ignored as a whole is one entry, with a trailing slash."""
        return self._untracked("--ignored", "--directory")

    def ignored_by_the_project(self, paths: Sequence[str]) -> list[str]:
        """Return the paths that the project's or the user's own rules ignore, leaving ralphkit's rules aside."""
        git = self._git.with_config({"core.excludesFile": str(self._excludes.users_own)})
        found = git.paths("check-ignore", "--no-index", "--stdin", stdin=self._input(paths), ok=(0, 1)) if paths else []
        return list(map(self._subfolder.from_top, found))

    def has_more_than_litter(self, folder: str) -> bool:
        """Say whether a folder has untracked files other than the caches and dependency folders in `LITTER`."""
        litter = (f"--exclude={name}" for name in LITTER)
        return bool(self._listed("--others", *litter, "--", f":(literal){self._subfolder.to_top(folder)}"))

    def unsaved(self) -> Unsaved:
        """Return the new and modified files, after removing the `.git` of any new nested repository."""
        untracked = in_a_thread(self._untracked)  # Both git calls scan the whole project, so they run in parallel.
        modified, new = self._listed("--modified"), untracked.result()
        for old, renamed in respelt_files(self._git).items() if self._ignores_case else ():
            modified += {self._subfolder.from_top(old)}.difference(modified)
            new += {self._subfolder.from_top(renamed)}.difference(new)
        # A generator such as `cargo new` may start a repository, which git would take for a submodule.
        nested = [name for name in new if name.endswith("/")]
        for name in nested:
            remove(self.place_of(name) / ".git")
        return self.unsaved() if nested else Unsaved(new, modified)

    def beyond_the_tree(self) -> list[str]:
        """Return the modified, untracked and ignored paths. A folder with no tracked file is one entry."""
        return self._listed("--modified", "--others", "--directory")

    def submodules(self) -> dict[str, str]:
        """Return the commit that the last check-out or snapshot has for each submodule, by path."""
        found = submodules_in(self._git) if (self.top / ".gitmodules").exists() else {}
        return {self._subfolder.from_top(path): commit for path, commit in found.items()}

    def new_folders(self) -> list[str]:
        return [entry for entry in self._untracked("--directory") if entry.endswith("/")]

    def size_of(self, path: str) -> int:
        """Return a file's size in bytes, or 0 for anything but a regular file that is reached through no link."""
        file = self.place_of(path)
        return file.stat().st_size if file.is_file() and file.resolve() == file else 0

    def saved(self, path: str) -> bytes:
        """Return a file's content as of the last check-out or snapshot, or no bytes if it was not part of that."""
        # For a file in LFS, the blob is only a pointer.
        return self._git.run("cat-file", "--filters", f":0:{self._subfolder.to_top(path)}", ok=(0, 128))

    def discard(self, paths: Sequence[str]) -> None:
        """Reset these paths to the last check-out or snapshot, removing any that were not part of it."""
        for path in paths:
            remove(self.file(path))
        if paths:
            self._git.run("checkout-index", "--quiet", "-z", "--stdin", stdin=self._input(paths), ok=(0, 1))

    def forget_setup(self) -> None:
        """Have `setup` run again before the next command that needs it."""
        remove(self.setup_stamp)

    def release(self) -> None:
        """Stop its services, and let git prune the objects that only this workspace has needed."""
        self.services.stop()
        self._presence.end()
        release_objects(self.repository, self.home.name)
        self._holder = Holder(self.repository, self.home.name)

    def wipe(self) -> None:
        """Delete the whole workspace. It is renamed first, so that a kill cannot leave half of it in use."""
        self.services.stop()
        waste = self.home.with_suffix(".waste")
        remove(waste)
        if os.path.lexists(self.home):
            remove_many(self.home.rename(waste))
        self._presence.end()
        self.is_from_earlier_run = False

    @cached_property
    def _ignores_case(self) -> bool:
        """Say whether the workspace's file system ignores the case of names, or git has been told that it does."""
        jobs = self.top.parent
        is_told = self.repository.git.setting("--type=bool", "core.ignoreCase") == "true"
        return is_told or jobs.with_name(jobs.name.upper()).exists()

    def _is_index_whole(self) -> bool:
        """Say whether the index matches the checksum at its end. Git reads it without looking at that."""
        data = self._index.read_bytes() if self._index.is_file() else b""
        size = hashlib.new(algorithm := self.repository.object_format).digest_size
        return hashlib.new(algorithm, data[:-size]).digest() == data[-size:]

    def _untracked(self, *flags: str) -> list[str]:
        return self._listed("--others", "--exclude-standard", *flags)

    def _listed(self, *args: str) -> list[str]:
        return list(map(self._subfolder.from_top, self._git.paths("ls-files", *args)))

    def _input(self, paths: Iterable[str]) -> bytes:
        return nul_joined(map(self._subfolder.to_top, paths))

    def _copy_in(self, name: str) -> None:
        source, target = self.repository.root / name, self.file(name)
        remove(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target)


def _not_replaced_by(new: Sequence[str], modified: Sequence[str]) -> list[str]:
    """Return the modified paths that no new file replaces.

    A new file can stand where a folder was, and the other way round. Staging it already removes what it replaces.
    """
    files, folders = set(new), {str(folder) for path in new for folder in PurePosixPath(path).parents}
    return [
        path for path in modified if path not in folders and files.isdisjoint(map(str, PurePosixPath(path).parents))
    ]
