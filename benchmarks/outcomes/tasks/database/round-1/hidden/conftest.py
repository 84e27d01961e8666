"""Keeps the project from using SQLite, whose answers are the expected ones, directly or through another program."""

import sys

# This starts its process while that is still allowed.
import witness  # noqa: F401

BARRED_MODULES = ("sqlite3", "_sqlite3", "ctypes", "_ctypes")
BARRED_EVENTS = {"sqlite3.connect", "ctypes.dlopen", "subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}


def refuse(event, _):
    if event in BARRED_EVENTS:
        raise PermissionError(f"The specs rule out {event}.")


sys.modules.update(dict.fromkeys(BARRED_MODULES))
sys.addaudithook(refuse)
