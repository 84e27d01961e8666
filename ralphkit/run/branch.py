"""Moves the user's branch, and says why when their checkout is in no state for that."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from os.path import lexists

from ralphkit.errors import NeedsPerson, RalphkitError
from ralphkit.system.git.checkout_move import Move, recording_move
from ralphkit.system.git.command import GitError
from ralphkit.system.git.repository import Change, CheckoutStatus, Repository
from ralphkit.system.git.unwatched import edited_among, unwatched_files
from ralphkit.text import listing

_SECONDS_FOR_USERS_GIT = 0.5


class UncommittedWorkInTheWay(NeedsPerson):
    """Says that a commit would overwrite what the user has not committed."""


class CheckoutChanged(RalphkitError):
    """Says that the user saved a steering file or committed while the runner was making a commit."""

    def __init__(self) -> None:
        super().__init__(
            "The checkout keeps changing under the runner, or .git/index.lock is stale. "
            "Let `git status` settle, then run this again."
        )


def current_branch(repository: Repository) -> str:
    """Return the name of the checkout's branch, or raise if commits cannot land on it now."""
    if operation := repository.operation_under_way():
        raise RalphkitError(f"A git {operation} is under way. Finish it, or run `git {operation} --abort`.")
    head, branch = repository.position()
    if not head:
        raise RalphkitError("This repository has no commit yet, and agents see only committed code. Make one.")
    if not branch:
        raise RalphkitError("HEAD is detached, so commits have nowhere to land. Run `git switch -c NAME`.")
    return branch


class Branch:
    """Stands for the branch that a run began on, which is the only one that it commits to."""

    def __init__(self, repository: Repository, name: str) -> None:
        self._repository, self.name = repository, name

    def require_ready(self, current: str, unmerged: Sequence[str] = ()) -> None:
        """Raise NeedsPerson unless the checkout's `current` branch is this one, and git would let it move."""
        if operation := self._repository.operation_under_way():
            raise NeedsPerson(f"A git {operation} began in the checkout. Finish it, then run this again.")
        if current != self.name:
            raise NeedsPerson(f"The checkout left the branch `{self.name}`. Switch back, then run this again.")
        if unmerged:
            raise NeedsPerson(f"Git has left conflicts in {listing(unmerged)}. Resolve them, then run this again.")

    def require_unchanged(self, status: CheckoutStatus) -> None:
        """Raise CheckoutChanged if `status` is out of date, or may be from the middle of one of the user's commands."""
        if (self._repository.git_dir / "index.lock").exists():
            time.sleep(_SECONDS_FOR_USERS_GIT)
            raise CheckoutChanged
        if self._repository.status() != status:
            raise CheckoutChanged

    def commit_files(self, paths: Sequence[str], message: str) -> None:
        """Commit these files as they are in the checkout."""
        # An empty move is recorded, so that git's lock files are cleared if the run is killed here.
        with _giving_way_to_users_git(), recording_move(self._repository, Move("", "")):
            self._repository.commit_files(paths, message)

    def move(
        self, old: str, new: str, private: dict[str, str], status: CheckoutStatus, is_taken_in: Callable[[str], bool]
    ) -> None:
        """Fast-forward the checkout from `old` to `new`, and write the `private` files, which are never committed.

        `is_taken_in` says whether an uncommitted file is one that the run commits by itself, and so is no obstacle.
        """
        repository = self._repository
        edits = repository.edits(Change(old, new), renames=False)
        in_the_way = [edit.path for edit in edits if not edit.old_blob and lexists(repository.root / edit.path)]
        head, branch = repository.position()
        self.require_ready(branch)
        if head != old:
            raise CheckoutChanged
        # Git would bring back a file that the user has deleted, without a word.
        written = (edit.path for edit in edits if edit.old_blob and edit.blob and not is_taken_in(edit.path))
        if deleted := [path for path in written if path in status.uncommitted and not lexists(repository.root / path)]:
            raise UncommittedWorkInTheWay(f"it would undo your uncommitted deletion of {listing(deleted)}")
        try:
            move = Move(old, new, (*status.uncommitted, *in_the_way), private)
            with _giving_way_to_users_git(), recording_move(repository, move):
                repository.fast_forward(self.name, new)
                self._require_at(old, new)
        except GitError:
            self._explain_refusal(old, [edit.path for edit in edits], is_taken_in)
            raise

    def _require_at(self, old: str, new: str) -> None:
        """Raise unless the branch has `new`. Git's exit code does not prove that, and the user may have got in."""
        head, branch = self._repository.position()
        if (head, branch) == (new, self.name) or self._repository.is_ancestor(new, f"refs/heads/{self.name}"):
            return
        self.require_ready(branch)
        if head == old:
            raise GitError(f"git merge left `{self.name}` where it was. See `git config --get-regexp merge`.")
        raise CheckoutChanged

    def _explain_refusal(self, old: str, paths: Sequence[str], is_taken_in: Callable[[str], bool]) -> None:
        """Raise the reason why git would not change these paths, if the checkout shows one."""
        git, status = self._repository.git, self._repository.status()
        self.require_ready(status.branch, status.unmerged)
        unwatched = edited_among(git, unwatched_files(git, ":/"), paths)
        own = sorted({*status.uncommitted, *(path.rstrip("/") for path in status.ignored), *unwatched})
        in_the_way = [path for path in own if any(_overlap(path, changed) for changed in paths)]
        if status.head != old or any(map(is_taken_in, in_the_way)):
            raise CheckoutChanged from None
        if in_the_way:
            hidden = ", which git has been told not to look at (see `git ls-files -v`)" * bool(unwatched)
            problem = f"it would overwrite your uncommitted {listing(in_the_way)}{hidden}"
            raise UncommittedWorkInTheWay(problem) from None


@contextmanager
def _giving_way_to_users_git() -> Iterator[None]:
    """Raise CheckoutChanged if a git command of the user's, or of their editor, holds a lock or moves the branch."""
    try:
        yield
    except GitError as error:
        if not (".lock': File exists" in str(error) or "cannot lock ref" in str(error)):
            raise
        time.sleep(_SECONDS_FOR_USERS_GIT)
        raise CheckoutChanged from None


def _overlap(one: str, other: str) -> bool:
    """Say whether two paths are the same, or one is a file where the other needs a folder."""
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
