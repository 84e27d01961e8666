"""The `.ralphkit/` folder: the run lock, the journal and transcripts."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.events import Event


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as stream:
        stream.write(line + "\n")


class StateFolder:
    def __init__(self, root: Path) -> None:
        self.path = root / ".ralphkit"
        self.journal = self.path / "events.jsonl"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held for a whole run. The system frees it when a run is killed."""
        from filelock import FileLock, Timeout  # It is slow to import, and `status` does not need it.

        self.path.mkdir(exist_ok=True)
        (self.path / ".gitignore").write_text("*\n")
        holder = self.path / "run.pid"
        try:
            lock = FileLock(self.path / "run.lock").acquire(blocking=False)
        except Timeout:
            raise RalphkitError(
                f"Another ralphkit run (process {holder.read_text()}) is working in this checkout. "
                "Wait for it, or stop it first."
            ) from None
        with lock:
            holder.write_text(str(os.getpid()))
            yield

    def record(self, event: Event) -> None:
        append_line(self.journal, event.to_json())

    def new_transcript(self, name: str) -> Path:
        folder = self.path / "sessions"
        folder.mkdir(exist_ok=True)
        numbers = (path.name.partition("-")[0] for path in folder.iterdir())
        last = max((int(number) for number in numbers if number.isdecimal()), default=0)
        return folder / f"{last + 1:04}-{name}.jsonl"

    def total_cost(self) -> float | None:
        """Of all runs in this checkout: None without a record, or if any session's cost is unknown."""
        if not self.journal.exists():
            return None
        costs = []
        with self.journal.open("rb") as lines:
            for line in lines:
                if line.startswith(b'{"event": "usage"'):
                    with suppress(ValueError):  # A run that was killed can leave half a line.
                        costs.append(json.loads(line)["cost_usd"])
        return None if None in costs else round(sum(costs), 6)
