"""Reads, compares and builds git trees. The content behind an id never changes, so git's answers are cached."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from ralphkit.system.git.command import Git, GitError, nul_joined
from ralphkit.system.git.subfolder import Subfolder, is_outside

FILE_MODE, PROGRAM_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "100755", "120000", "160000"
OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")
_RAW = ("-r", "--raw", "--ignore-submodules=none")


@dataclass(frozen=True)
class Edit:
    """Describes what a change does to one file. An added file has no `old_blob`, and a deleted one has no `blob`."""

    old_path: str
    path: str
    old_blob: str | None
    blob: str | None
    old_mode: str = FILE_MODE
    mode: str = FILE_MODE

    def reversed(self) -> "Edit":
        return Edit(self.path, self.old_path, self.blob, self.old_blob, self.mode, self.old_mode)


class Trees:
    def __init__(self, git: Git, subfolder: Subfolder) -> None:
        """Take a `Git` that runs at the top of the work tree. Paths, in and out, are those of the project's folder."""
        self._git, self._subfolder = git.with_env(GIT_LITERAL_PATHSPECS="1"), subfolder
        self._remembered_edits = lru_cache(64)(self._edits)
        self._last_listed: tuple[str, Mapping[str, str]] | None = None

    def edits(self, old: str, new: str, renames: bool) -> list[Edit]:
        find = self._remembered_edits if OBJECT_ID.fullmatch(old) and OBJECT_ID.fullmatch(new) else self._edits
        edits = find(old, new, "--no-renames") if old != new else []
        if renames and not all(edit.blob for edit in edits) and not all(edit.old_blob for edit in edits):
            edits = find(old, new, "--find-renames")
        return list(edits)

    def blobs(self, tree: str) -> Mapping[str, str]:
        """Return the blob id of every file that a tree has in the project's folder, by path and in no order.

        Listing a large tree is slow, so the result is worked out from its difference to the last tree that was listed.
        """
        if not tree:
            return {}
        if (last := self._last_listed) and last[0] == tree:
            return last[1]
        if last and (edits := self._edits_unless_pruned(last[0], tree)) is not None:
            edits = [edit for edit in edits if not is_outside(edit.path)]
            blobs = {**last[1], **{edit.path: edit.blob for edit in edits if edit.blob}}
            for edit in (edit for edit in edits if not edit.blob):
                del blobs[edit.path]
        else:
            entries = self._entries("-r", tree, "--", f"./{self._subfolder.path}/").items()
            blobs = {self._subfolder.from_top(path): details.rpartition(" ")[2] for path, details in entries}
        if OBJECT_ID.fullmatch(tree):
            self._last_listed = tree, blobs
        return blobs

    def edits_of(self, commits: Sequence[str]) -> dict[str, list[Edit]]:
        """Return what each of these commits does, by its full id, with one call of git."""
        wanted = "".join(f"{commit}\n" for commit in commits).encode()
        fields = iter(self._git.paths("diff-tree", "--stdin", *_RAW, "--no-renames", stdin=wanted) if wanted else ())
        found: dict[str, list[Edit]] = {commit: [] for commit in commits}
        edits: list[Edit] = []
        for entry in fields:
            if entry in found:
                edits = found[entry]
            else:
                edits.append(_edit(entry, map(self._subfolder.from_top, fields)))
        return found

    def with_blobs(self, tree: str, blobs: Mapping[str, str]) -> str:
        """Return the id of a tree like `tree`, but with `blobs` at their paths. Only their parent folders are read."""
        return self._with_blobs(tree, {self._subfolder.to_top(path): blob for path, blob in blobs.items()})

    def _with_blobs(self, tree: str | None, blobs: Mapping[str, str]) -> str:
        entries, below = self._entries(tree) if tree else {}, defaultdict[str, dict[str, str]](dict)
        for path, blob in blobs.items():
            name, _, rest = path.partition("/")
            if rest:
                below[name][rest] = blob
            else:
                mode = PROGRAM_MODE if entries.get(name, "").startswith(PROGRAM_MODE) else FILE_MODE
                entries[name] = f"{mode} blob {blob}"
        for name, inner in below.items():
            old = entries[name].split()[2] if " tree " in entries.get(name, "") else None
            entries[name] = f"040000 tree {self._with_blobs(old, inner)}"
        return self._git.text("mktree", "-z", "--missing", stdin=nul_joined(f"{entries[n]}\t{n}" for n in entries))

    def _entries(self, *args: str) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in self._git.paths("ls-tree", *args))
        return {path: details for details, _, path in entries}

    def _edits_unless_pruned(self, old: str, new: str) -> list[Edit] | None:
        with suppress(GitError):  # `git gc` may have removed a tree that no commit has.
            return self.edits(old, new, renames=False)
        return None

    def _edits(self, old: str, new: str, flag: str) -> list[Edit]:
        fields = iter(self._git.paths("diff-tree", *_RAW, flag, old, new))
        return [_edit(entry, map(self._subfolder.from_top, fields)) for entry in fields]


def _edit(entry: str, paths: Iterator[str]) -> Edit:
    """Read one entry of git's raw diff. Its path, or the two paths of a rename, come next."""
    old_mode, mode, old_blob, blob, status = entry.removeprefix(":").split()
    old_path = next(paths)
    path = next(paths) if status[0] == "R" else old_path
    return Edit(old_path, path, None if status == "A" else old_blob, None if status == "D" else blob, old_mode, mode)


def submodules_in(git: Git) -> dict[str, str]:
    """Return the commit that git's index has for each submodule, by path."""
    entries = (entry.partition("\t") for entry in git.paths("ls-files", "--stage"))
    return {path: details.split()[1] for details, _, path in entries if details.startswith(SUBMODULE_MODE)}
