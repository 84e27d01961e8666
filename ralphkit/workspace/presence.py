"""Shows other processes that a workspace is in use, by a lock on its folder that ends with the process."""

import fcntl
import os
from pathlib import Path

from ralphkit.system.files import lock_folder


class Presence:
    def __init__(self, home: Path) -> None:
        self._home, self._descriptor = home, -1

    def begin(self) -> bool:
        """Take the lock, and return False if it was held already."""
        if self._descriptor >= 0:
            return False
        self._descriptor = os.open(self._home, os.O_RDONLY)
        lock_folder(self._descriptor, fcntl.LOCK_SH)
        return True

    def end(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1


def is_anyone_present(home: Path) -> bool:
    descriptor = os.open(home, os.O_RDONLY)
    try:
        return not lock_folder(descriptor, fcntl.LOCK_EX)
    finally:
        os.close(descriptor)
