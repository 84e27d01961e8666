"""Commands start as forks of a process that has imported ralphkit already, since imports are most of their time."""

import io
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from math import inf
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path

_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "DYLD_", "COVERAGE_")
# Dask starts its workers from the main module, and macOS does not let a fork watch files.
_UNFIT_FLAGS = {"--cluster", "--watch"}


def read_at_start(env):
    """Returns the variables that Python reads only as it starts."""
    return {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}


class Forks:
    """There is one server for most commands, and one for each SDK that is needed. Each starts at its first use."""

    def __init__(self, env):
        self._variables, self._path, self._servers = read_at_start(env), env["PATH"], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._servers.values():
            server.close()

    def suit(self, args, env):
        """A fork cannot take on another value of a variable such as PYTHONPATH."""
        return read_at_start(env) == self._variables and _UNFIT_FLAGS.isdisjoint(args)

    def server_for(self, agent):
        sdk = agent if agent in ("anthropic", "openai") else ""
        if sdk not in self._servers:
            self._servers[sdk] = _Server(sdk, self._variables | {"PATH": self._path})
        return self._servers[sdk]


class _Server:
    """The tests ask it to start a command, and later whether that has ended, which only a parent can tell."""

    def __init__(self, sdk, env):
        self._line, theirs = Pipe()
        self._lock = threading.Lock()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), str(theirs.fileno()), sdk],
                # Without this, macOS can end a fork that is the first to use a class of the system.
                env=env | {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"},
                pass_fds=[theirs.fileno()],
                # Python sets up its streams by their kind, so these are of the kinds that a command gets.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )

    def close(self):
        self._line.close()
        self._process.communicate()

    def start(self, args, cwd, env, stdin):
        (out, their_out), (err, their_err) = os.pipe(), os.pipe()
        try:
            request = "start", list(map(os.fspath, args)), os.fspath(cwd), env
            return Fork(self, self.ask(request, [stdin.fileno(), their_out, their_err]), out, err)
        finally:
            os.close(their_out)
            os.close(their_err)

    def ask(self, request, streams=()):
        with self._lock:
            try:
                self._line.send(request)
                for stream in streams:
                    send_handle(self._line, stream, self._process.pid)
                return self._line.recv()
            except (EOFError, ConnectionError):
                raise RuntimeError(f"The fork server has ended: {self._process.stderr.read().decode()}") from None


class Fork:
    """A running command, which behaves like a `subprocess.Popen` in text mode with pipes for its output."""

    def __init__(self, server, pid, out, err):
        self._server, self.pid, self.returncode = server, pid, None
        self.stdout, self.stderr = os.fdopen(out), os.fdopen(err)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self.stderr.close()
        self.wait()

    def poll(self):
        if self.returncode is None:
            self.returncode = self._server.ask(("poll", self.pid))
        return self.returncode

    def wait(self, timeout=inf):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("ralphkit", timeout)
            time.sleep(0.001)
        return self.returncode

    def communicate(self, timeout=inf):
        deadline, heard = time.monotonic() + timeout, {self.stdout: bytearray(), self.stderr: bytearray()}
        with selectors.DefaultSelector() as streams:
            for stream in heard:
                if not stream.closed:
                    streams.register(stream, selectors.EVENT_READ)
            while streams.get_map():
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired("ralphkit", timeout)
                for ready, _ in streams.select(1):
                    if chunk := os.read(ready.fd, 1 << 20):
                        heard[ready.fileobj] += chunk
                    else:
                        streams.unregister(ready.fileobj)
                        ready.fileobj.close()
        self.wait(deadline - time.monotonic())
        return tuple(io.TextIOWrapper(io.BytesIO(data)).read() for data in heard.values())

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
