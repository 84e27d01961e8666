"""Finding and ending the processes that a command has left behind."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ralphkit.system.process import children

# Every command of a workspace inherits this variable. It names the file that says which is running.
MARK = "RALPHKIT_PIDFILE"
GRACE_SECONDS = 2


@dataclass(frozen=True)
class RunningCommand:
    pid: int
    started: float
    mark: str | None
    folder: Path

    def write_down(self) -> None:
        """For the run after one that is killed."""
        if self.mark:
            Path(self.mark).write_text(f"{self.pid} {self.started}")

    def has_left(self, orphan: psutil.Process) -> bool:
        with suppress(psutil.Error):
            if _session(orphan) == self.pid or (self.mark and orphan.environ().get(MARK) == self.mark):
                return True
            return Path(orphan.cwd()).is_relative_to(self.folder)
        return False


_running: set[RunningCommand] = set()


@contextmanager
def noted(pid: int, folder: Path, env: Mapping[str, str]) -> Iterator[RunningCommand]:
    """Around a command's run."""
    with children.lock:
        _running.add(command := RunningCommand(pid, psutil.Process(pid).create_time(), env.get(MARK), folder))
    try:
        yield command
    finally:
        with children.lock:
            _running.discard(command)


def end_strays(command: RunningCommand) -> None:
    """Of the command that has just ended."""
    with children.lock:  # Or two that end together would each leave a stray to the other.
        _running.discard(command)
    _end(lambda: _adopted_from(command) if children.CAN_ADOPT else _marked(command.mark or ""))
    children.reap_orphans()


def end_processes_of(pid_file: Path) -> int:
    """Those of a run that was killed. Returns how many there were."""
    return _end(lambda: _marked(str(pid_file)))


def git_runs_in(folders: tuple[Path, ...], patience: float) -> bool:
    """Whether it still does after that many seconds."""

    def found() -> bool:
        places = (
            process.info["cwd"] for process in psutil.process_iter(["name", "cwd"]) if process.info["name"] == "git"
        )
        return any(Path(place).is_relative_to(folder) for place in places if place for folder in folders)

    return not _wait_until(lambda: not found(), patience)


def _adopted_from(command: RunningCommand) -> list[psutil.Process]:
    """An orphan that does not show whose it is lasts as long as any command that could have started it."""
    found = []
    with children.lock:
        for each in psutil.Process().children() if children.has_children() else ():
            with suppress(psutil.Error, ProcessLookupError):
                is_spared = any(other.started <= each.create_time() for other in _running)
                if children.is_orphan(each.pid) and (not is_spared or command.has_left(each)):
                    found += [each, *each.children(recursive=True)]
    return found


def _marked(pid_file: str) -> list[psutil.Process]:
    """With all that share a session with one or descend from one, since a process can drop its variables."""
    if not pid_file:
        return []
    everyone = list(psutil.process_iter(["environ", "create_time"]))
    leader = Path(pid_file).read_text() if Path(pid_file).exists() else ""
    sessions = {
        _session(each)
        for each in everyone
        if (each.info["environ"] or {}).get(MARK) == pid_file or leader == f"{each.pid} {each.info['create_time']}"
    } - {os.getsid(0), None}
    found = [each for each in everyone if _session(each) in sessions]
    for each in list(found):
        with suppress(psutil.Error):
            found += each.children(recursive=True)
    return list(set(found))


def _end(find: Callable[[], list[psutil.Process]]) -> int:
    """More than once, since a process can fork while it is being ended."""
    seen: set[psutil.Process] = set()
    for signal_number in (signal.SIGTERM, *[signal.SIGKILL] * 5):
        seen.update(find())
        if not (alive := list(filter(_is_alive, seen))):
            break
        for process in alive:
            with suppress(psutil.Error):
                process.send_signal(signal_number)
        _wait_until(lambda: not any(map(_is_alive, seen)), GRACE_SECONDS)
    return len(seen)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _session(process: psutil.Process) -> int | None:
    with suppress(OSError):
        return os.getsid(process.pid)
    return None


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return met
