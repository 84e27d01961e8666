"""Where work on an unfinished item stands, so that its next attempt goes on from there, in any run."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ralphkit.loop.failure import Failure
from ralphkit.project.plan import Item
from ralphkit.system.repository import Change, Repository
from ralphkit.system.state import StateFolder, write_atomically


class Progress(msgspec.Struct, frozen=True):
    # A new plan can give an old label to other work.
    wording: str
    attempts: int = 0
    failure: Failure | None = None
    # The kept change to start from.
    ref: str | None = None
    # The item and its sections as they were when that change passed. Only the landing is left to do.
    verified_as: str | None = None
    format: int = 1


def load_progress(repository: Repository, item: Item) -> Progress:
    file = _file(repository, item)
    with suppress(FileNotFoundError, msgspec.DecodeError):  # A power cut can leave the file empty.
        saved = msgspec.json.decode(file.read_bytes(), type=Progress)
        if saved.wording == item.wording:
            return saved
    return Progress(item.wording)


def save_progress(repository: Repository, item: Item, progress: Progress) -> None:
    write_atomically(_file(repository, item), msgspec.json.encode(progress).decode())


def forget_progress(repository: Repository, item: Item) -> None:
    _file(repository, item).unlink(missing_ok=True)


def keep(repository: Repository, item: Item, change: Change) -> str | None:
    """The ref that now holds `change`, unless it is empty."""
    if not repository.changed_files(change.base, change.tree):
        return None
    ref = f"refs/ralphkit/{item.id}/{datetime.now(UTC):%Y%m%d-%H%M%S}-{change.tree[:7]}"
    repository.keep(ref, change, f"Kept from an attempt at {item.id}: {item.title}\n")
    return ref


def resume(repository: Repository, progress: Progress, head: str) -> Change | None:
    """The kept change on top of `head`, if there is one and it still applies."""
    kept = repository.kept(progress.ref) if progress.ref else None
    return repository.replay(kept, head) if kept else None


def _file(repository: Repository, item: Item) -> Path:
    return StateFolder(repository.root).path / "progress" / f"{item.id}.json"
