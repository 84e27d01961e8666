"""Manages the `.ralphkit/` folder: the run lock, the journal and transcripts."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from threading import Lock
from typing import Any

from ralphkit.errors import RalphkitError
from ralphkit.events import Event
from ralphkit.system.files import append_line, remove, write_atomically

# A run waits this long for the lock, since `is_in_use` may hold it for a moment.
_SECONDS_TO_LOCK = 0.2


class StateFolder:
    def __init__(self, root: Path) -> None:
        self.path = root / ".ralphkit"
        self.journal = self.path / "events.jsonl"
        self.transcripts = self.path / "sessions"
        # Holds the pid of the current run. Only a run that was killed leaves it behind.
        self._pid_file = self.path / "run.pid"
        self.requests, self.hints = self.path / "requests", self.path / "hints"
        self._last_transcript, self._numbering = 0, Lock()

    def create(self) -> None:
        if not (self.path / ".gitignore").exists():
            write_atomically(self.path / ".gitignore", "*\n")

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Hold the run lock while the block runs, and yield whether the last run was killed.

        The operating system releases the lock of a run that is killed.
        """
        self.create()
        if not (lock := self._take_lock(_SECONDS_TO_LOCK)):
            process = f" (process {self._pid_file.read_text()})" if self._pid_file.exists() else ""
            raise RalphkitError(
                f"Another ralphkit run{process} is working in this checkout. Wait for it, or stop it first."
            )
        with lock:
            was_killed = self._pid_file.exists()
            remove(self.requests)  # Any requests were meant for an earlier run.
            with suppress(OSError):  # `clean` has to work on a full disk.
                self._pid_file.write_text(str(os.getpid()))
                self._end_partial_journal_line()
            try:
                yield was_killed
            finally:
                self._pid_file.unlink(missing_ok=True)

    def is_in_use(self) -> bool:
        """Say whether a run is working in this checkout."""
        if not self._pid_file.exists():
            return False
        if not (lock := self._take_lock(0)):
            return True
        with lock:
            return False

    def record(self, event: Event) -> None:
        append_line(self.journal, event.to_json())

    def events(self, *names: str) -> Iterator[dict[str, Any]]:
        """Yield the journal's events that have one of these names, from all runs in this checkout."""
        if not self.journal.exists():
            return
        openings = tuple(f'{{"event": "{name}"'.encode() for name in names)
        with self.journal.open("rb") as lines:
            for line in lines:
                if line.startswith(openings):
                    with suppress(ValueError):  # A run that was killed can leave half a line.
                        yield json.loads(line)

    def journal_size(self) -> int:
        return self.journal.stat().st_size if self.journal.exists() else 0

    def events_after(self, offset: int) -> Iterator[tuple[dict[str, Any], int]]:
        """Yield each event after a byte offset in the journal, with the offset at which its line ends."""
        with suppress(FileNotFoundError), self.journal.open("rb") as lines:
            lines.seek(offset)
            for line in takewhile(lambda line: line.endswith(b"\n"), lines):
                offset += len(line)
                with suppress(ValueError):  # A run that was killed can leave half a line.
                    yield json.loads(line if line.startswith(b'{"event"') else b""), offset

    def new_transcript(self, name: str) -> str:
        """Return the path for the next numbered transcript, relative to the project's root."""
        self.transcripts.mkdir(exist_ok=True)
        with self._numbering:
            if not self._last_transcript:
                # The journal names transcripts that `clean` has removed, so their numbers stay taken.
                names = (Path(event["transcript"]).name for event in self.events("session_started"))
                self._last_transcript = max((int(name.partition("-")[0]) for name in names), default=0)
            self._last_transcript += 1
            return f"{self.transcripts.relative_to(self.path.parent)}/{self._last_transcript:04}-{name}.jsonl"

    def transcribe(self, path: str, line: str) -> None:
        append_line(self.path.parent / path, line)

    def _take_lock(self, seconds: float) -> AbstractContextManager[object] | None:
        from filelock import FileLock, Timeout  # It is slow to import, and `status` seldom needs it.

        with suppress(Timeout):
            return FileLock(self.path / "run.lock").acquire(seconds)
        return None

    def _end_partial_journal_line(self) -> None:
        if self.journal.exists() and self.journal.stat().st_size:
            with self.journal.open("rb+") as journal:
                journal.seek(-1, os.SEEK_END)
                journal.write(b"" if journal.read(1) == b"\n" else b"\n")
