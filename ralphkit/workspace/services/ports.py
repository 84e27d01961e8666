"""Hands out ports to services, and has jobs take turns with a service that insists on one of the machine's."""

import errno
import random
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

from ralphkit.project.settings.keys import Service
from ralphkit.system.process.halt import POLL_SECONDS, Halt

_LOCAL_ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])[:/ ](\d{1,5})\b")
_HIGHEST_PORT = 65535
_SECONDS_TO_ANSWER = 1
# The system gives out higher ports to any connection, which could take one before its service has started.
_QUIET_PORTS = range(10_000, 32_768)

# A port is free until its service has started, so another job could find it free meanwhile.
_handed_out: set[int] = set()
_handing_out, _turn = Lock(), Lock()


@contextmanager
def free_port() -> Iterator[int]:
    """Yield a port that nothing on this machine listens on, and that no other job gets while the block runs."""
    with _handing_out:
        port = random.choice(_QUIET_PORTS)
        while port in _handed_out or not _is_unused(port):
            port = random.choice(_QUIET_PORTS)
        _handed_out.add(port)
    try:
        yield port
    finally:
        _handed_out.discard(port)


def fixed_ports_of(service: Service) -> list[int]:
    """Return the ports that `ready` writes out, as in `curl localhost:3000`, itself or through a variable."""
    ready = service.ready or ""
    text = "\n".join([ready, *(value for name, value in service.env.items() if name in re.findall(r"\w+", ready))])
    return [port for port in map(int, _LOCAL_ADDRESS.findall(text)) if port <= _HIGHEST_PORT]


def is_taken(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port), _SECONDS_TO_ANSWER):
        return True
    return False


def is_another_jobs_turn() -> bool:
    return _turn.locked()


@contextmanager
def turn_with_fixed_ports(halt: Halt) -> Iterator[None]:
    """Wait until no other job is inside such a block. Its tests could otherwise be answered by this job's code."""
    while not _turn.acquire(timeout=POLL_SECONDS):
        halt.check()
    try:
        yield
    finally:
        _turn.release()


def _is_unused(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            return False
    return True
