"""Starts child processes and tells them apart from adopted orphans, even with several commands running at once."""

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
# Becoming the parent of orphaned descendants takes Linux's `prctl`.
CAN_ADOPT = sys.platform == "linux"

# Held from a child's start until it is in `started`, so that no thread mistakes another's child for an orphan.
lock = RLock()
started: set[int] = set()
_adopters = 0


@contextmanager
def child(argv: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a process in a session of its own, and wait for it when the block ends.

    The session keeps Ctrl-C from stopping git halfway, and lets a command be ended with all its descendants.
    """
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
    """Become the parent of orphaned descendants while the block runs.

    This lasts only as long as a command, so that a container engine's own background jobs are left alone.
    """
    _count_adopters(+1)
    try:
        yield
    finally:
        _count_adopters(-1)


def reap_orphans() -> None:
    """Reap the adopted orphans that have exited. Otherwise a test that waits for its server to end sees it live on."""
    with lock, suppress(ChildProcessError, ProcessLookupError):
        while CAN_ADOPT and (ended := _peek_at_exited_child()) and is_orphan(ended.si_pid):
            os.waitpid(ended.si_pid, 0)


def has_children() -> bool:
    with suppress(ChildProcessError):
        _peek_at_exited_child()
        return True
    return False


def is_orphan(pid: int) -> bool:
    """Say whether a child process was adopted. One in ralphkit's own session was not: a library started it."""
    return pid not in started and os.getsid(pid) != os.getsid(0)


def _peek_at_exited_child() -> "os.waitid_result | None":
    return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)


def _count_adopters(more: int) -> None:
    global _adopters
    with lock:
        _adopters += more
        if CAN_ADOPT:
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(_adopters > 0), 0, 0, 0)
