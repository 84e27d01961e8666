"""Leads a command that has the network to the servers on a private loopback, on Linux.

The package puts such a command into a network of its own, which nothing can join. So each port is bridged through a
Unix socket: launch.mjs starts the half that is on the private loopback, and enter.sh the half in the sandbox.
"""

import shutil
from pathlib import Path

from ralphkit.sandbox.bubblewrap import entering

_LISTENING = "0A"
# Once a client has closed its side, socat would wait only half a second for the reply.
_SECONDS_TO_REPLY = 3600
# Where a port is in both of the kernel's tables, the later entry is taken.
_ADDRESS_BY_TABLE = {"tcp6": "TCP6:[::1]", "tcp": "TCP4:127.0.0.1"}


def bridges_to(loopback: str) -> dict[int, list[str]]:
    """Return, for each port that listens there now, a command that serves it on a Unix socket named after it."""
    socat = [*entering(loopback), shutil.which("socat") or "socat", "-t", str(_SECONDS_TO_REPLY)]
    return {
        port: [*socat, f"UNIX-LISTEN:{port},fork", f"{address}:{port}"]
        for table, address in _ADDRESS_BY_TABLE.items()
        for port in _ports_in(Path("/proc", loopback, "net", table))
    }


def _ports_in(table: Path) -> list[int]:
    rows = (line.split() for line in table.read_text().splitlines()) if table.exists() else ()
    return [int(row[1].partition(":")[2], 16) for row in rows if row[3] == _LISTENING]
