"""Waits for files to be saved, using the operating system's notifications."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

_WRITES = ("created", "modified", "moved", "deleted")
# An editor may take several steps to save, with the file missing or half written in between.
_QUIET_SECONDS = 0.5


class Saves(FileSystemEventHandler):
    """Notices when a watched file is created, changed, moved or deleted."""

    def __init__(self, root: Path, is_watched: Callable[[str], bool]) -> None:
        self._root, self._is_watched = root, is_watched
        self._saved = Event()

    def on_any_event(self, event: FileSystemEvent) -> None:
        paths = (os.path.relpath(os.fsdecode(path), self._root) for path in (event.src_path, event.dest_path) if path)
        if event.event_type in _WRITES and any(map(self._is_watched, paths)):
            self._saved.set()

    def wait(self, seconds: float) -> bool:
        """Wait up to `seconds` for a save, then until the writes have stopped. Say whether there was a save."""
        if not self._saved.wait(seconds):
            return False
        while self._saved.wait(_QUIET_SECONDS):
            self._saved.clear()
        return True


@contextmanager
def watching(root: Path, is_watched: Callable[[str], bool]) -> Iterator[Saves]:
    """Watch the files under `root` while the block runs. `is_watched` chooses them by their relative paths."""
    saves, observer = Saves(root, is_watched), Observer()
    observer.schedule(saves, str(root), recursive=True)
    observer.start()
    try:
        yield saves
    finally:
        observer.stop()
        observer.join()
