"""The one runner for agents, gates and set-up: limits on time, silence and output."""

import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryFile

from ralphkit.system.strays import GRACE_SECONDS, adopting_orphans, end_strays, note_running, reap_orphans
from ralphkit.text import duration, printable

_KEPT_BYTES = 100_000  # at each end of a stream
_POLL_SECONDS = 0.05
_SAMPLE_SECONDS = 2


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    errors: str
    seconds: float
    timeout: str | None
    went_silent: bool = False

    @property
    def passed(self) -> bool:
        return self.code == 0 and not self.timeout

    @property
    def verdict(self) -> str:
        return self.timeout or f"exited with {self.code}"


class _Capture:
    """The start and the end of a stream of any length."""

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


def run_shell(
    command: str,
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    idle: float = inf,
    stdin: str = "",
    separate_errors: bool = False,
    on_output: Callable[[str], None] | None = None,
) -> Finished:
    """Run `command`. However it ends, all that it started ends with it. `on_output` gets only samples."""
    output, errors = _Capture(), _Capture()
    started = last_heard = last_sampled = time.monotonic()
    overrun, went_silent = None, False
    with _start(command, cwd, env, stdin, separate_errors) as process, selectors.DefaultSelector() as streams:
        for pipe, capture in ((process.stdout, output), (process.stderr, errors)):
            if pipe:
                streams.register(pipe, selectors.EVENT_READ, capture)
        while process.poll() is None and not overrun:
            if not streams.get_map():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            elif chunk := _read(streams, _POLL_SECONDS):
                last_heard = time.monotonic()
                if on_output and last_heard - last_sampled > _SAMPLE_SECONDS:
                    last_sampled = last_heard
                    on_output(chunk.decode(errors="replace"))
            reap_orphans(but=process.pid)
            if time.monotonic() - started > timeout:
                overrun = f"ran past its limit of {duration(timeout)}"
            elif time.monotonic() - last_heard > idle:
                overrun, went_silent = f"was silent for {duration(idle)}", True
        _end(process, env)
        # A process that could not be ended can hold a pipe open, so take what is there and do not wait for more.
        give_up = time.monotonic() + GRACE_SECONDS
        while streams.select(0) and time.monotonic() < give_up:
            _read(streams, 0)
    return Finished(process.returncode, output.text(), errors.text(), time.monotonic() - started, overrun, went_silent)


@contextmanager
def _start(
    command: str, cwd: Path, env: Mapping[str, str], stdin: str, separate_errors: bool
) -> Iterator["subprocess.Popen[bytes]"]:
    # A file and not a pipe, so that a command that never reads its input cannot block the runner.
    with TemporaryFile() as source, adopting_orphans():
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        with subprocess.Popen(
            [shutil.which("bash") or "/bin/sh", "-c", command],
            cwd=cwd,
            env=env,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if separate_errors else subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                note_running(process.pid, env)
                yield process
            except BaseException:
                _end(process, env)
                raise


def _read(streams: selectors.BaseSelector, wait: float) -> bytes:
    heard = b""
    for stream, _ in streams.select(wait):
        if chunk := os.read(stream.fd, 65536):
            stream.data.add(chunk)
            heard += chunk
        else:
            streams.unregister(stream.fileobj)
    return heard


def _end(process: "subprocess.Popen[bytes]", env: Mapping[str, str]) -> None:
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        # macOS answers with EPERM for a group that holds only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal_number)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
    end_strays(env)
