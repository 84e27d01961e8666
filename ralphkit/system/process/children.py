"""The processes that ralphkit starts, and the orphans that they leave, with several commands running at once."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import IO, Any

_PR_SET_CHILD_SUBREAPER = 36
CAN_ADOPT = sys.platform == "linux"

# Held from a child's start until it is entered here, so that no thread takes another's child for an orphan.
lock = RLock()
started: set[int] = set()
_adopters = 0


@contextmanager
def child(argv: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """In a session of its own: Ctrl-C must not stop git halfway, and a command is ended as a whole."""
    process = _start(argv, **options)
    try:
        with process:
            yield process
    finally:
        started.discard(process.pid)


def start_detached(argv: Sequence[str], cwd: Path, errors: IO[bytes]) -> "subprocess.Popen[bytes]":
    """Start a process that may outlive this one, with no input and no output but `errors`."""
    return _start(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors)


def _start(argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    with lock:
        process = subprocess.Popen(argv, start_new_session=True, **options)
        started.add(process.pid)
    return process


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """Only for as long as a command runs, so that an engine's own background jobs are left alone."""
    _count_adopters(+1)
    try:
        yield
    finally:
        _count_adopters(-1)


def reap_orphans() -> None:
    """Or to a test that waits for its server to end, the server would seem to live on."""
    with lock, suppress(ChildProcessError, ProcessLookupError):
        while CAN_ADOPT and (ended := _first_ended()) and is_orphan(ended.si_pid):
            os.waitpid(ended.si_pid, 0)


def has_children() -> bool:
    with suppress(ChildProcessError):
        _first_ended()
        return True
    return False


def is_orphan(pid: int) -> bool:
    """Of a child. Those in ralphkit's own session are a library's."""
    return pid not in started and os.getsid(pid) != os.getsid(0)


def _first_ended() -> "os.waitid_result | None":
    return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)


def _count_adopters(more: int) -> None:
    global _adopters
    with lock:
        _adopters += more
        if CAN_ADOPT:
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(_adopters > 0), 0, 0, 0)
