"""Manages the `.ralphkit/` folder: the run lock, the journal and transcripts."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from threading import RLock
from typing import Any, BinaryIO

from ralphkit.errors import RalphkitError
from ralphkit.events import Event
from ralphkit.system.files import append_line, remove, write_atomically
from ralphkit.system.state.journal_lines import event_in

# A run waits this long for the lock, since `is_in_use` may hold it for a moment.
_SECONDS_TO_LOCK = 0.2
_WHOLE_LINE = re.compile(rb'\{"event": "\w+", .*\}\n')


class StateFolder:
    def __init__(self, root: Path) -> None:
        self.path = root / ".ralphkit"
        self.journal = self.path / "events.jsonl"
        self.transcripts, self.seen = self.path / "sessions", self.path / "seen"
        # Holds the pid of the current run. Only a run that was killed leaves it behind.
        self._pid_file = self.path / "run.pid"
        self._lock_file, self._ignore_file = self.path / "run.lock", self.path / ".gitignore"
        self.requests, self.hints, self.progress = self.path / "requests", self.path / "hints", self.path / "progress"
        self._last_transcript, self._writing = 0, RLock()
        # While a run holds the lock, these are what it has open.
        self._open: ExitStack | None = None
        self._open_journal: BinaryIO | None = None

    def create(self) -> None:
        """Make the folder, and remove whatever stands in it where a file or a folder of its own belongs."""
        for folder in (self.path, self.transcripts, self.hints, self.progress):
            if os.path.lexists(folder) and not folder.is_dir():
                remove(folder)
        own = (entry for entry in self.path.glob("*") if ".json" in entry.name or entry.name.startswith("run."))
        for entry in (*own, *self.progress.glob("*"), self._ignore_file, self.seen):
            if entry.is_dir() or (entry.is_symlink() and (entry != self.journal or not entry.is_file())):
                remove(entry)
        if not self._ignore_file.exists() or self._ignore_file.read_bytes() != b"*\n":
            write_atomically(self._ignore_file, "*\n")

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """Hold the run lock while the block runs, and yield whether the last run was killed.

        The operating system releases the lock of a run that is killed.
        """
        self.create()
        with ExitStack() as opened:
            opened.enter_context(self._require_lock())
            was_killed = self._pid_file.exists()
            remove(self.requests)  # Any requests were meant for an earlier run.
            with suppress(OSError):  # `clean` has to work on a full disk.
                self._pid_file.write_text(str(os.getpid()))
                self._end_partial_journal_line()
            self._open = opened
            try:
                yield was_killed
            finally:
                with self._writing:
                    self._open = self._open_journal = None
                self._pid_file.unlink(missing_ok=True)

    def restore_if_removed(self) -> None:
        """Put back the run's lock and journal if they have been deleted, as `git clean -x` does."""
        with self._writing, suppress(FileNotFoundError):  # If git is still at it, the next call will do.
            files = (self._pid_file, self._lock_file, self._ignore_file, *[self.journal] * bool(self._open_journal))
            if not self._open or all(file.exists() for file in files):
                return
            self.create()
            if not self._lock_file.exists():
                self._open.enter_context(self._require_lock())
            self._pid_file.write_text(str(os.getpid()))
            if self._open_journal and not self.journal.exists():
                new = self._open.enter_context(self.journal.open("ab+"))
                self._open_journal.seek(0)
                shutil.copyfileobj(self._open_journal, new)
                new.flush()
                self._open_journal = new

    def is_in_use(self) -> bool:
        """Say whether a run is working in this checkout."""
        if not (self._pid_file.is_file() and self._lock_file.is_file()):
            return False
        if not (lock := self._take_lock(0)):
            return True
        with lock:
            return False

    def record(self, event: Event) -> None:
        """Append an event to the journal. The run must hold the lock."""
        with self._writing:
            self.restore_if_removed()
            if self._open:
                self._open_journal = self._open_journal or self._open.enter_context(self.journal.open("ab+"))
                self._open_journal.write(f"{event.to_json()}\n".encode())
                self._open_journal.flush()

    def events(self, *names: str) -> Iterator[dict[str, Any]]:
        """Yield the journal's events that have one of these names, from all runs in this checkout."""
        openings = tuple(f'{{"event": "{name}"'.encode() for name in names)
        for line in self._lines_after(0):
            # The other lines are not parsed, to save time, unless they are plainly damaged.
            is_wanted = line.startswith(openings)
            if (is_wanted or not _WHOLE_LINE.fullmatch(line)) and (event := event_in(line)) and is_wanted:
                yield event

    def journal_size(self) -> int:
        return self.journal.stat().st_size if self.journal.is_file() else 0

    def events_after(self, offset: int) -> Iterator[tuple[dict[str, Any], int]]:
        """Yield each event after a byte offset in the journal, with the offset at which its line ends."""
        for line in self._lines_after(offset):
            offset += len(line)
            if event := event_in(line):
                yield event, offset

    def new_transcript(self, name: str) -> str:
        """Return the path for the next numbered transcript, relative to the project's root."""
        with self._writing:
            if not self._last_transcript:
                # The journal names transcripts that `clean` has removed, so their numbers stay taken.
                started = (Path(event["transcript"]).name for event in self.events("session_started"))
                numbers = (
                    re.match(r"\d{1,9}-", name) for name in (*started, *(f.name for f in self.transcripts.glob("*")))
                )
                self._last_transcript = max((int(found[0][:-1]) for found in numbers if found), default=0)
            self._last_transcript += 1
            return f"{self.transcripts.relative_to(self.path.parent)}/{self._last_transcript:04}-{name}.jsonl"

    def transcribe(self, path: str, line: str) -> None:
        self.restore_if_removed()
        with suppress(FileNotFoundError):  # `git clean -x` is removing the folder.
            self.transcripts.mkdir(exist_ok=True)
            append_line(self.path.parent / path, line)

    def _lines_after(self, offset: int) -> Iterator[bytes]:
        """Yield the journal's whole lines. The last may still be being written."""
        with suppress(OSError), self.journal.open("rb") as lines:
            lines.seek(offset)
            yield from takewhile(lambda line: line.endswith(b"\n"), lines)

    def _require_lock(self) -> AbstractContextManager[object]:
        if lock := self._take_lock(_SECONDS_TO_LOCK):
            return lock
        process = f" (process {self._pid_file.read_text(errors='replace')})" if self._pid_file.is_file() else ""
        raise RalphkitError(
            f"Another ralphkit run{process} is working in this checkout. Wait for it, or stop it first."
        )

    def _take_lock(self, seconds: float) -> AbstractContextManager[object] | None:
        from filelock import FileLock, Timeout  # It is slow to import, and `status` seldom needs it.

        with suppress(Timeout):
            return FileLock(self._lock_file).acquire(seconds)
        return None

    def _end_partial_journal_line(self) -> None:
        if self.journal.exists() and self.journal.stat().st_size:
            with self.journal.open("rb+") as journal:
                journal.seek(-1, os.SEEK_END)
                journal.write(b"" if journal.read(1) == b"\n" else b"\n")
