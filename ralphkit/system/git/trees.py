"""Reads, compares and builds git trees. The content behind an id never changes, so git's answers are cached."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ralphkit.system.git.command import Git, nul_joined

_ID = re.compile(r"[0-9a-f]{40,64}")


@dataclass(frozen=True)
class Edit:
    """Describes what a change does to one file. An added file has no `old_blob`, and a deleted one has no `blob`."""

    old_path: str
    path: str
    old_blob: str | None
    blob: str | None


class Trees:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._remembered_edits = lru_cache(64)(self._edits)
        self._last_listed: tuple[str, Mapping[str, str]] | None = None

    def edits(self, old: str, new: str, renames: bool) -> list[Edit]:
        find = self._remembered_edits if _ID.fullmatch(old) and _ID.fullmatch(new) else self._edits
        edits = find(old, new, "--no-renames") if old != new else []
        if renames and not all(edit.blob for edit in edits) and not all(edit.old_blob for edit in edits):
            edits = find(old, new, "--find-renames")
        return list(edits)

    def blobs(self, tree: str) -> Mapping[str, str]:
        """Return the blob id of every file in a tree, by path and in no order.

        Listing a large tree is slow, so the result is worked out from its difference to the last tree that was listed.
        """
        if not tree:
            return {}
        if (last := self._last_listed) and last[0] == tree:
            return last[1]
        if last:
            edits = self.edits(last[0], tree, renames=False)
            blobs = {**last[1], **{edit.path: edit.blob for edit in edits if edit.blob}}
            for edit in (edit for edit in edits if not edit.blob):
                del blobs[edit.path]
        else:
            blobs = {path: details.rpartition(" ")[2] for path, details in self._entries("-r", tree).items()}
        if _ID.fullmatch(tree):
            self._last_listed = tree, blobs
        return blobs

    def with_blobs(self, tree: str | None, blobs: Mapping[str, str]) -> str:
        """Return the id of a tree like `tree`, but with `blobs` at their paths. Only their parent folders are read."""
        entries, below = self._entries(tree) if tree else {}, defaultdict[str, dict[str, str]](dict)
        for path, blob in blobs.items():
            name, _, rest = path.partition("/")
            if rest:
                below[name][rest] = blob
            else:
                entries[name] = f"100644 blob {blob}"
        for name, inner in below.items():
            old = entries[name].split()[2] if " tree " in entries.get(name, "") else None
            entries[name] = f"040000 tree {self.with_blobs(old, inner)}"
        return self._git.text("mktree", "-z", "--missing", stdin=nul_joined(f"{entries[n]}\t{n}" for n in entries))

    def _entries(self, *args: str) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in self._git.paths("ls-tree", *args))
        return {path: details for details, _, path in entries}

    def _edits(self, old: str, new: str, flag: str) -> list[Edit]:
        fields, edits = (
            iter(self._git.paths("diff-tree", "-r", "--raw", "--ignore-submodules=none", flag, old, new)),
            [],
        )
        for entry in fields:
            *_, old_blob, blob, status = entry.split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            edits.append(Edit(old_path, path, None if status == "A" else old_blob, None if status == "D" else blob))
        return edits
