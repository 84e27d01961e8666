"""Lets the runs of several projects share one checkout, which has a single branch and a single index."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ralphkit.events import Emit, WaitEnded, Waiting
from ralphkit.system.files import lock_folder
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.halt import POLL_SECONDS, Halt
from ralphkit.system.state.folder import StateFolder

_POLLS_BEFORE_TELLING = 100


class CheckoutLock:
    """Admits one run at a time to the checkout. Two moves of the branch at once would leave one of them half done.

    It is for one thread at a time, which may take it again while it has it.
    """

    def __init__(self, repository: Repository, halt: Halt, emit: Emit) -> None:
        self._repository, self._halt, self._emit = repository, halt, emit
        self._descriptor: int | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        if self._descriptor is not None:
            yield
            return
        self._descriptor = descriptor = os.open(self._repository.git_dir, os.O_RDONLY)
        try:
            self._wait(descriptor)
            yield
        finally:
            self._descriptor = None
            os.close(descriptor)

    def sleep(self, seconds: float) -> None:
        """Let other runs have their turns for this long."""
        if self._descriptor is not None:
            lock_folder(self._descriptor, fcntl.LOCK_UN)
        self._halt.sleep(seconds)
        if self._descriptor is not None:
            self._wait(self._descriptor)

    def _wait(self, descriptor: int) -> None:
        for polls in count():
            if lock_folder(descriptor, fcntl.LOCK_EX):
                if polls > _POLLS_BEFORE_TELLING:
                    self._emit(WaitEnded())
                return
            if polls == _POLLS_BEFORE_TELLING:
                self._emit(Waiting("the run of another project in this checkout is making a commit.", None))
            self._halt.sleep(POLL_SECONDS)


def make_known(repository: Repository) -> None:
    """Note that a project in a subfolder has runs, for `others_at_work` to find them."""
    if (subfolder := repository.subfolder).path:
        _notes(repository).mkdir(exist_ok=True)
        (_notes(repository) / f"project{subfolder.suffix}").write_bytes(os.fsencode(subfolder.path))


def others_at_work(repository: Repository) -> list[Path]:
    """Return the folders of the other projects in this checkout that have a run going."""
    noted = (repository.top / os.fsdecode(note.read_bytes()) for note in _notes(repository).glob("project-*"))
    return [
        root for root in sorted({repository.top, *noted}) if root != repository.root and StateFolder(root).is_in_use()
    ]


def _notes(repository: Repository) -> Path:
    return repository.git_dir / "ralphkit-projects"
