"""Tells whether a commit's code is still in a later tree. It goes by content, so a rebase does not matter."""

import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.searches import commits_touching, words_in
from ralphkit.system.git.trees import Edit

Lines = Counter[str]
# An edit is recognised by this many of its longest lines. Short ones, such as `else:`, turn up in any later code.
_TELLING_LINES = 5
_NAME = re.compile(r"\b[A-Za-z_]\w{1,79}\b", re.ASCII)
_MOST_NAMES = 200


class Footprint:
    """Holds the edits that one commit made to the code."""

    def __init__(self, repository: Repository, commit: str, edits: Iterable[Edit]) -> None:
        self._repository, self.commit = repository, commit
        self.edits = {edit.path: edit for edit in edits if edit.old_blob != edit.blob}
        # These are the commits of other work. A line or a name that they add too is no trace of this one.
        self.others: Callable[[], Sequence[Footprint]] = tuple

    def missing_from(self, tree: str) -> list[str]:
        """Return the paths at which a tree shows nothing of the commit's edit."""
        blobs = self._repository.blobs(tree)
        return [path for path in self.edits if self._lacks(path, blobs.get(path))]

    def is_gone_from(self, tree: str) -> bool:
        """Say whether a tree shows nothing of the commit at all."""
        blobs = self._repository.blobs(tree)
        is_any_as_left = any(blobs.get(path) == edit.blob for path, edit in self.edits.items())
        return not is_any_as_left and all(self._lacks(path, blobs.get(path)) for path in self.edits)

    def is_undone_in(self, tree: str) -> bool:
        """Say whether each of the commit's files is exactly as it was before the commit."""
        blobs = self._repository.blobs(tree)
        return all(blobs.get(path) == edit.old_blob for path, edit in self.edits.items())

    def overwritten_by(self, later: "Footprint") -> set[str]:
        """Return the files from which another commit has taken this one's edit out."""
        shared = (later.edits[path] for path in self.edits.keys() & later.edits.keys())
        return {it.path for it in shared if self._lacks(it.path, it.blob) and not self._lacks(it.path, it.old_blob)}

    def size(self, paths: Iterable[str]) -> int:
        """Return how many lines the commit has added to these files, or removed from them."""
        return sum((self._added(self.edits[path]) + self._removed(self.edits[path])).total() for path in paths)

    def commit_that_removed_it(self, head: str) -> str | None:
        """Return the commit since which the branch has lacked the code, or None if the branch never had it."""
        is_gone = self.is_undone_in if self.is_undone_in(head) else self.is_gone_from
        commits = commits_touching(self._repository, list(self.edits), head, f"^{self.commit}^")
        return next((commit for commit, parent in commits if not is_gone(parent)), None)

    def lives_on_in(self, change: Change) -> bool:
        """Say whether a change after which the code is gone has moved or reworked it, and not just left it out.

        What other commits have done is not the change's own, since a squash merge or a rebase brings that along.
        """
        moved = Lines()
        for edit in self._repository.edits(change, renames=False):
            theirs = self._others_edits(edit.path)
            if any((it.old_blob, it.blob) == (edit.old_blob, edit.blob) for it in theirs):
                continue
            if edit.path not in self.edits:
                moved += self._added(edit) - sum(map(self._added, theirs), Lines())
            elif self._is_reworked(edit, theirs) and not self._is_restored(edit, change.base):
                return True
        added = sum(map(self._added, self.edits.values()), Lines())
        return 2 * (added & moved).total() > added.total() or self._is_renamed_in(change)

    def has_its_names_in(self, tree: str, pathspecs: Sequence[str]) -> bool:
        """Say whether a tree has most of the names that this commit brought into the project, anywhere."""
        # If it mostly replaced lines and those are back, it has been undone, whatever else uses its names by now.
        if 3 * sum(self._removed(edit).total() for edit in self.edits.values()) >= self.size(self.edits):
            return False
        names = self._words() - {word for other in self.others() for word in other._words()} - set(keyword.kwlist)
        longest = sorted(names, key=lambda name: (-len(name), name))[:_MOST_NAMES]
        new = set(longest) - words_in(self._repository, f"{self.commit}^", longest, pathspecs)
        return bool(new) and 2 * len(words_in(self._repository, tree, sorted(new), pathspecs)) >= len(new)

    def _words(self) -> set[str]:
        return {word for edit in self.edits.values() for line in self._added(edit) for word in _NAME.findall(line)}

    def _others_edits(self, path: str) -> list[Edit]:
        return [other.edits[path] for other in self.others() if path in other.edits]

    def _is_renamed_in(self, change: Change) -> bool:
        renames = (edit for edit in self._repository.edits(change) if edit.old_path != edit.path)
        return any(edit.old_path in self.edits and edit.path not in self.edits for edit in renames)

    def _is_restored(self, edit: Edit, base: str) -> bool:
        """Say whether an edit takes a file back to what it was before this commit, or at any time up to `base`."""
        if edit.blob == self.edits[edit.path].old_blob:
            return True
        return bool(
            edit.blob and self._repository.log("-1", f"--find-object={edit.blob}", base, "--", f":(literal){edit.path}")
        )

    def _is_reworked(self, edit: Edit, theirs: Sequence[Edit]) -> bool:
        """Say whether an edit does anything to a file but take this commit's edit out, and redo or undo `theirs`."""
        own = self.edits[edit.path]
        explained = {line for it in (own, *theirs) for line in self._added(it) + self._removed(it)}
        is_trimmed = self._removed(edit) and (self._added(own) & self._lines(edit.old_blob)) - self._removed(edit)
        return bool(is_trimmed or (self._added(edit) + self._removed(edit)).keys() - explained)

    def _lacks(self, path: str, blob: str | None) -> bool:
        """Say whether a version of a file has none of the lines that the commit added, and all that it removed."""
        edit = self.edits[path]
        if blob in (edit.old_blob, edit.blob):
            return blob == edit.old_blob
        added, removed = self._added(edit), _telling(self._removed(edit))
        old, now = self._lines(edit.old_blob), self._lines(blob)

        def has_any(lines: Lines) -> bool:
            return any(now[line] > old[line] for line in _telling(lines))

        if not (added or removed) or any(now[line] < old[line] for line in removed):
            return False
        if not has_any(added):
            return True
        if len(added) <= sum(now[line] > old[line] for line in added):
            return False
        shared = {line for theirs in self._others_edits(path) for line in self._added(theirs)}
        return not has_any(Lines({line: count for line, count in added.items() if line not in shared}))

    def _added(self, edit: Edit) -> Lines:
        return self._lines(edit.blob) - self._lines(edit.old_blob)

    def _removed(self, edit: Edit) -> Lines:
        return self._lines(edit.old_blob) - self._lines(edit.blob)

    def _lines(self, blob: str | None) -> Lines:
        return _lines_of(self._repository, blob) if blob else Lines()


def _telling(lines: Lines) -> list[str]:
    return sorted(lines, key=len, reverse=True)[:_TELLING_LINES]


@lru_cache(maxsize=256)
def _lines_of(repository: Repository, blob: str) -> Lines:
    """Count a blob's lines, without their indents. One that has none, or is no text, counts as one line: its id."""
    text = repository.read_blob(blob)
    return Lines(() if "\0" in text else filter(None, map(str.strip, text.splitlines()))) or Lines([blob])
