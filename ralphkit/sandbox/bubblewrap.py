"""Bubblewrap: new namespaces, in which only what is named exists."""

import os
import shutil
from pathlib import Path

from ralphkit.sandbox.policy import Policy, Sandbox, Unavailable, hand_over
from ralphkit.sandbox.shell import try_out
from ralphkit.sandbox.toolchains import SYSTEM, is_of_the_system
from ralphkit.system.process.runner import Launch

# Without the last, root could mount the read-only folders anew.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_REMEDY = "It needs user namespaces, which Ubuntu 24.04 allows only with an AppArmor profile for bwrap."


class Bubblewrap(Sandbox):
    def __init__(self) -> None:
        if not (program := shutil.which("bwrap")):
            raise Unavailable("is not installed. Install the package `bubblewrap`.")
        self._program = program
        # The first on PATH may be in a folder that a command does not see.
        shells = filter(None, (shutil.which("bash", path=folder) for folder in (*os.get_exec_path(), "/bin")))
        self._shell = next(filter(is_of_the_system, (Path(each).resolve() for each in shells)), Path("/bin/sh"))
        try_out(self, {"PATH": os.defpath}, _REMEDY)

    def describe(self) -> str:
        return "bubblewrap"

    def launch(self, command: str, policy: Policy) -> Launch:
        flags = [*_ISOLATION, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/var/tmp"]
        for path in SYSTEM:
            is_link = path.is_symlink()
            flags += ["--symlink", str(path.readlink()), str(path)] if is_link else _if_there(path)
        if policy.network:
            flags += ["--share-net", *_if_there(Path("/etc/resolv.conf").resolve())]
        hidden = list(filter(is_of_the_system, policy.hide))
        flags += [word for path in hidden for word in ("--tmpfs", str(path))]
        covered = [*hidden, Path.home()]
        mounts = policy.mounts()
        if os.getuid() == 0 and policy.workspace.stat().st_uid:  # A container has been here.
            hand_over((mount.source for mount in mounts if mount.writable), 0)
        for mount in mounts:
            if mount.writable or not is_of_the_system(mount.target) or any(map(mount.target.is_relative_to, covered)):
                flags += ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target)]
        flags += ["--remount-ro", "/", "--chdir", str(policy.workspace)]
        return Launch([self._program, *flags, "--", str(self._shell), "-c", command], policy.workspace, policy.env)


def _if_there(path: Path) -> list[str]:
    return ["--ro-bind-try", str(path), str(path)]
