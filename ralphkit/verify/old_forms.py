"""Knows the old forms of the files that judge a change: those that it alters, and those that earlier items have.

Without the second kind, one item could weaken a test or a hook while the code is right, and the next break the code.
"""

from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from ralphkit.project.drift.lock import HeldFile, Lock
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import Edit
from ralphkit.verify.gates.judging_files import is_granted
from ralphkit.verify.gates.mixed_files import changes_how_gates_run, may_be_mixed, with_old_part


class OldForms:
    """Tracks which files are held while one change is verified. `updates` then tells the lock."""

    def __init__(self, repository: Repository, lock: Lock, change: Change, grants: Collection[str]) -> None:
        self._repository, self._change, self._in_lock = repository, change, lock.held
        self._edits = {edit.path: edit for edit in repository.edits(change, renames=False)}
        in_force = held_on(repository, lock, change.base)
        self.held = {path: file for path, file in in_force.items() if not is_granted(path, grants)}
        # These were held before this change, and can be put back. A shallow clone may lack an old form.
        self.earlier = {path: file for path, file in self.held.items() if repository.has_object(file.blob)}
        # These are the files that the change edits or deletes without a grant, and mixed ones for what judges.
        edited = (edit for edit in self._edits.values() if edit.old_blob and not is_granted(edit.path, grants))
        self.altered = [it.path for it in edited if _matters(repository, it.path, it.old_blob, it.blob)]

    def before_the_change(self, paths: Iterable[str]) -> Change:
        """Return the change with these files as its base has them."""
        return Change(
            self._change.base, self._with_forms(self._change.tree, {it: _old_form(self._edits[it]) for it in paths})
        )

    def as_held(self, paths: Iterable[str]) -> Change:
        """Return the change with these files in the forms that they are held in."""
        return Change(self._change.base, self.held_in(self._change.tree, paths))

    def held_in(self, tree: str, paths: Iterable[str]) -> str:
        return self._with_forms(tree, {path: self.held[path] for path in paths})

    def hold(self, path: str, is_for_hook: bool = False, tests: Iterable[str] = ()) -> None:
        """Hold a file in the form that it had before the change, unless it is held in an older one."""
        edit = self._edits.get(path) or Edit(path, path, self._repository.blobs(self._change.base).get(path), None)
        if file := self.held.get(path) or _old_form(edit):
            ids = tuple(sorted({*file.tests, *tests}))
            self.held[path] = replace(file, is_for_hook=file.is_for_hook or is_for_hook, tests=ids)

    def release_tests(self, ids: Collection[str]) -> None:
        """Stop holding files for these tests. A file that is held for nothing else is released."""
        for path, file in [pair for pair in self.held.items() if pair[1].tests]:
            self.held[path] = replace(file, tests=tuple(id for id in file.tests if id not in ids))
            if not (self.held[path].tests or file.is_for_hook):
                del self.held[path]

    def updates(self) -> dict[str, HeldFile | None]:
        """Return the entries of the lock that differ once the change has landed. None releases a file."""
        blobs, after = self._repository.blobs(self._change.tree) if self.held else {}, dict[str, HeldFile]()
        for path, file in self.held.items():
            edit = self._edits.get(path)
            if not (edit and (edit.blob, edit.mode) == (file.blob, file.mode)):
                after[path] = replace(file, left=blobs.get(path, ""))
        return {
            path: after.get(path) for path in {*self._in_lock, *after} if after.get(path) != self._in_lock.get(path)
        }

    def _with_forms(self, tree: str, forms: Mapping[str, HeldFile | None]) -> str:
        """Put these forms in. A mixed file keeps what does not judge, such as its dependencies or its code."""
        repository, entries = self._repository, dict[str, tuple[str, str] | None]()
        for path, form in forms.items():
            entries[path] = (form.mode, form.blob) if form else None
            if form and may_be_mixed(path) and (blob := repository.blobs(tree).get(path)):
                text = with_old_part(path, repository.read_blob(form.blob), repository.read_blob(blob))
                entries[path] = form.mode, form.blob if text is None else repository.write_blob(path, text)
        return repository.with_entries(tree, entries)


def held_on(repository: Repository, lock: Lock, commit: str) -> dict[str, HeldFile]:
    """Return the files that are held on a commit. A person who has changed such a file since has accepted it."""
    blobs = repository.blobs(commit) if lock.held else {}
    edited = (path for path, file in lock.held.items() if file.left != blobs.get(path, ""))
    accepted = {path for path in edited if _matters(repository, path, lock.held[path].left, blobs.get(path))}
    return {path: file for path, file in lock.held.items() if path not in accepted}


def _matters(repository: Repository, path: str, old: str | None, new: str | None) -> bool:
    """Say whether an edit can change a verdict. One to a mixed file can only if it reaches the part that judges."""
    if not (may_be_mixed(path) and old and new):
        return True
    return changes_how_gates_run(path, repository.read_blob(old), repository.read_blob(new))


def _old_form(edit: Edit) -> HeldFile | None:
    return HeldFile(edit.old_blob, edit.old_mode) if edit.old_blob else None
