"""Runs every command of agents, gates and `setup`, with limits on its time, its silence and its output."""

import os
import selectors
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryFile
from typing import Protocol

from ralphkit.system.process.children import adopting_orphans, child, reap_orphans
from ralphkit.system.process.clock import awake_seconds
from ralphkit.system.process.halt import POLL_SECONDS, Halt
from ralphkit.system.process.interrupts import interrupts_held
from ralphkit.system.process.strays import GRACE_SECONDS, RunningCommand, end_strays, tracking
from ralphkit.text import duration, printable

_KEPT_BYTES = 100_000  # at each end of a stream


@dataclass(frozen=True)
class Launch:
    """Describes how to start a process."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    # Cleans up after a command that a container engine runs, and that is therefore not a descendant of ralphkit.
    # Its argument says whether the command may still be running.
    end: Callable[[bool], None] | None = None


class Listener(Protocol):
    """Receives a command's output as it arrives, and can end the command early."""

    def hear(self, chunk: bytes, is_error: bool) -> None: ...

    def has_heard_enough(self) -> bool:
        """Say whether to end the command now. This is called many times a second."""


@dataclass(frozen=True)
class Finished:
    """Holds the result of a command."""

    code: int
    output: str
    # The command's stderr if there was a listener. Otherwise stderr is part of `output`.
    errors: str
    seconds: float
    # Which time limit ended the command, if any, as in "was silent for 5m".
    timeout: str | None

    @property
    def passed(self) -> bool:
        return self.code == 0 and not self.timeout

    @property
    def verdict(self) -> str:
        """Return how the command ended, as a phrase such as "exited with 1"."""
        return self.timeout or f"exited with {self.code}"


class TimeLimits:
    """Times a command that may run for `timeout` seconds, and be silent for `idle` seconds."""

    def __init__(self, timeout: float, idle: float) -> None:
        self._timeout, self._idle = timeout, idle
        self._started = self._last_heard = awake_seconds()

    @property
    def seconds(self) -> float:
        return awake_seconds() - self._started

    def note_output(self) -> None:
        self._last_heard = awake_seconds()

    def overrun(self) -> str | None:
        """Return which limit the command has passed, in the words of `Finished.timeout`, or None."""
        if self.seconds > self._timeout:
            return f"ran past its limit of {duration(self._timeout)}"
        return f"was silent for {duration(self._idle)}" if awake_seconds() - self._last_heard > self._idle else None


class _Capture:
    """Keeps the start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        if (excess := len(self._data) - 2 * _KEPT_BYTES) > 0:
            del self._data[_KEPT_BYTES : _KEPT_BYTES + excess]
            self._dropped += excess

    def text(self) -> str:
        gap = f"\n[… {self._dropped} bytes left out …]\n".encode() if self._dropped else b""
        return printable(gap.join([self._data[:_KEPT_BYTES], self._data[_KEPT_BYTES:]]).decode(errors="replace"))


def in_bash(command: str) -> list[str]:
    """Return the arguments that run a command in bash, or in /bin/sh if there is no bash."""
    return [shutil.which("bash") or "/bin/sh", "-c", command]


def strictly(command: str) -> str:
    """Return a script in which, as in CI, any line that fails makes the command fail, and not only the last."""
    return f"set -e; {command}" if "\n" in command.strip() else command


def run_process(
    launch: Launch,
    *,
    timeout: float,
    idle: float = inf,
    stdin: str | bytes | None = "",
    listener: Listener | None = None,
    halt: Halt | None = None,
    if_cut_off: Callable[[str, str], None] | None = None,
) -> Finished:
    """Run a command until it exits, runs past `timeout` seconds, or is silent for `idle` seconds.

    However it ends, every process that it started is ended too. Stderr is kept apart only if there is a listener.
    With None for `stdin`, its input stays open and empty for as long as the runner lives.
    If a halt or Ctrl-C ends it, `if_cut_off` is given its output and its errors so far.
    """
    output, errors = _Capture(), _Capture()
    limits, overrun = TimeLimits(timeout, idle), None
    halt = halt or Halt()
    halt.check()
    with (
        _handing_on(output, errors, if_cut_off),
        _start(launch, stdin, listener is not None) as (process, command),
        selectors.DefaultSelector() as streams,
    ):
        for pipe, capture in ((process.stdout, output), (process.stderr, errors)):
            if pipe:
                streams.register(pipe, selectors.EVENT_READ, capture)

        def read(wait: float) -> bool:
            ready = streams.select(wait)
            for stream, _ in ready:
                if not (chunk := os.read(stream.fd, 65536)):
                    streams.unregister(stream.fileobj)
                stream.data.add(chunk)
                if listener and chunk:
                    listener.hear(chunk, stream.data is errors)
            return bool(ready)

        while process.poll() is None and not overrun and not (listener and listener.has_heard_enough()):
            if not streams.get_map():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
            elif read(POLL_SECONDS):
                limits.note_output()
            reap_orphans()
            halt.check()
            overrun = limits.overrun()
        _end(process, command, launch)
        # A process that could not be ended can hold a pipe open, so take what is there and do not wait for more.
        give_up = awake_seconds() + GRACE_SECONDS
        while read(0) and awake_seconds() < give_up:
            pass
    return Finished(process.returncode, output.text(), errors.text(), limits.seconds, overrun)


@contextmanager
def _handing_on(output: _Capture, errors: _Capture, if_cut_off: Callable[[str, str], None] | None) -> Iterator[None]:
    try:
        yield
    except BaseException as cause:
        if if_cut_off and not isinstance(cause, OSError):  # A command that could not start was not cut off.
            if_cut_off(output.text(), errors.text())
        raise


@contextmanager
def _start(
    launch: Launch, stdin: str | bytes | None, separate_errors: bool
) -> Iterator[tuple["subprocess.Popen[bytes]", RunningCommand]]:
    # Stdin is a file and not a pipe, so that a command that never reads its input cannot block the runner.
    with TemporaryFile() as file, nullcontext() if launch.end else adopting_orphans():
        file.write(stdin.encode(errors="replace") if isinstance(stdin, str) else stdin or b"")
        file.seek(0)
        source = subprocess.PIPE if stdin is None else file
        errors = subprocess.PIPE if separate_errors else subprocess.STDOUT
        pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": errors}
        with ExitStack() as running, ExitStack() as if_it_fails:
            with interrupts_held():
                process = running.enter_context(child(launch.argv, cwd=launch.cwd, env=launch.env, **pipes))
                command = running.enter_context(tracking(process.pid, launch.cwd, launch.env))
                if_it_fails.callback(_end, process, command, launch)
            command.write_pid_file()
            yield process, command
            if_it_fails.pop_all()


def _end(process: "subprocess.Popen[bytes]", command: RunningCommand, launch: Launch) -> None:
    is_cut_off = process.poll() is None or process.returncode < 0
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        # macOS answers with EPERM for a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal_number)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
    if launch.end:
        launch.end(is_cut_off)
    else:
        end_strays(command)
