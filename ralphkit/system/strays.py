"""Finding and ending the processes that a command has left behind."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

# Every command of a workspace inherits this variable. It names the file that says which is running.
MARK = "RALPHKIT_PIDFILE"
GRACE_SECONDS = 2
_CAN_ADOPT = sys.platform == "linux"
_PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """Only for as long as a command runs, so that git's own background jobs are never taken for strays."""
    _adopt(True)
    try:
        yield
    finally:
        _adopt(False)


def reap_orphans(but: int = 0) -> None:
    """Or to a test that waits for its server to end, the server would seem to live on."""
    with suppress(ChildProcessError):
        while _CAN_ADOPT and (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if ended.si_pid == but or os.getsid(ended.si_pid) == os.getsid(0):
                return
            os.waitpid(ended.si_pid, 0)


def note_running(pid: int, env: Mapping[str, str]) -> None:
    if MARK in env:
        with suppress(psutil.Error):
            Path(env[MARK]).write_text(f"{pid} {psutil.Process(pid).create_time()}")


def end_strays(env: Mapping[str, str]) -> None:
    """Of the command that has just ended."""
    _end(_adopted if _CAN_ADOPT else lambda: _marked(env.get(MARK, "")))
    reap_orphans()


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


def _adopt(on: bool) -> None:
    if _CAN_ADOPT:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(on), 0, 0, 0)


def _adopted() -> list[psutil.Process]:
    return [child for child in psutil.Process().children(recursive=True) if _session(child) != os.getsid(0)]


def _marked(pid_file: str) -> list[psutil.Process]:
    """With all that share a session with one or descend from one, since a process can drop its variables."""
    if not pid_file:
        return []
    everyone = list(psutil.process_iter(["environ", "create_time"]))
    noted = Path(pid_file).read_text() if Path(pid_file).exists() else ""
    sessions = {
        _session(each)
        for each in everyone
        if (each.info["environ"] or {}).get(MARK) == pid_file or noted == f"{each.pid} {each.info['create_time']}"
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
