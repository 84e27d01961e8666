"""Moves the user's checkout to a new commit, so that a kill or a full disk never leaves it half updated.

Git writes the files first and the branch last. If it stopped in between, a new tick in the plan would look like the
user's own edit. So each move is recorded before it starts.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ralphkit.system.files import remove, write_atomically
from ralphkit.system.git.command import GitError, nul_joined
from ralphkit.system.git.repository import Repository
from ralphkit.system.git.subfolder import is_outside
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.notes import load_note, save_note

# Git says one of these when it declines before it has written anything.
_REFUSALS = (
    "would be overwritten",
    "would be removed",
    "would lose",
    "Not possible to fast-forward",
    "File exists",
    "unmerged files",
)
_LOCKED_FOR_ANY_REF = ("packed-refs", "reftable/tables.list")
_LOCKED_IN_A_MOVE = ("index", "HEAD", "ORIG_HEAD", "AUTO_MERGE", "objects/maintenance")


class Move(msgspec.Struct):
    """Describes a move of the checkout from the commit `old` to the commit `new`."""

    old: str
    new: str
    # The user's uncommitted files, which git will have left alone.
    spared: tuple[str, ...] = ()
    # The new texts of steering files that are never committed.
    ignored: dict[str, str] = msgspec.field(default_factory=dict)
    format: int = 1


@contextmanager
def recording_move(repository: Repository, move: Move) -> Iterator[None]:
    """Keep a record of a move while the block runs its git command, and finish or undo the move if git fails."""
    save_note(move_note_file(repository), move)
    try:
        yield
    except GitError as error:
        if not any(words in str(error) for words in _REFUSALS):
            _finish_or_undo(repository, move)
        move_note_file(repository).unlink(missing_ok=True)
        raise
    except KeyboardInterrupt:  # Git has had time to finish.
        if repository.head() == move.new:
            _complete(repository, move)
        raise
    _complete(repository, move)


def move_note_file(repository: Repository) -> Path:
    return StateFolder(repository.root).path / "moving.json"


def finish_or_undo_interrupted_move(repository: Repository, git_is_running: bool) -> None:
    """Recover from a move that a killed run left unfinished. Remove git's stale lock files, unless git is running."""
    file = move_note_file(repository)
    move = load_note(file, Move)
    in_a_move = (*_LOCKED_IN_A_MOVE, f"refs/heads/{repository.position().branch}") if move else ()
    for name in () if git_is_running else (*_LOCKED_FOR_ANY_REF, *in_a_move):
        with suppress(FileNotFoundError, NotADirectoryError):
            Path(f"{repository.git_path(name)}.lock").unlink()
    if move and repository.has_object(move.new):
        _finish_or_undo(repository, move)
    remove(file)


def _finish_or_undo(repository: Repository, move: Move) -> None:
    if _stands_at(repository, move.new, head := repository.head()):
        _write_ignored(repository, move)
    elif _stands_at(repository, move.old, head):
        spared = (*move.spared, *repository.changed_files(move.old, head))
        _roll_back(repository.whole, replace(move, spared=tuple(map(repository.subfolder.to_top, spared))))


def _stands_at(repository: Repository, commit: str, head: str) -> bool:
    """Say whether the branch is at a commit, but for later ones outside the project's folder, such as a neighbour's."""
    if head == commit or not (commit and repository.subfolder.path):
        return head == commit
    return repository.is_ancestor(commit, head) and all(map(is_outside, repository.changed_files(commit, head)))


def _complete(repository: Repository, move: Move) -> None:
    _write_ignored(repository, move)
    move_note_file(repository).unlink(missing_ok=True)


def _write_ignored(repository: Repository, move: Move) -> None:
    for name, text in move.ignored.items():
        write_atomically((repository.root / name).resolve(), text)


def _roll_back(repository: Repository, move: Move) -> None:
    """Restore the files that git had started to update.

    A file counts as git's work only if it is missing, or holds the new content or the start of it. Any other content is
    the user's, and stays.
    """
    git, old, new = repository.git.with_env(GIT_LITERAL_PATHSPECS="1"), *map(repository.blobs, (move.old, move.new))
    paths = [path for path in repository.changed_files(move.old, move.new) if path not in move.spared]

    def was_touched_by_git(path: str) -> bool:
        file = repository.root / path
        if file.is_dir() and not file.is_symlink():
            return False
        if not os.path.lexists(file):
            return True
        content = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
        return path in new and git.run("cat-file", "--filters", f"{move.new}:{path}").startswith(content)

    written = list(filter(was_touched_by_git, paths))
    for path in written:  # Delete before restoring, to make room on a full disk.
        with suppress(FileNotFoundError, NotADirectoryError):
            (repository.root / path).unlink()
    if restored := [path for path in written if path in old]:
        with repository.scratch_index(move.old) as scratch:
            scratch.run("checkout-index", "--force", "-z", "--stdin", stdin=nul_joined(restored))
    if staged := set(git.paths("diff-index", "--cached", "--name-only", move.old)).intersection(paths):
        git.run("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", move.old, stdin=nul_joined(staged))
