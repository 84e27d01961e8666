"""A real Dask scheduler and workers on loopback, each worker with a home of its own."""

import json
import os
import subprocess
import sys

from support.checkout import wait_until


class Cluster:
    def __init__(self, folder, *flags):
        self.folder, self.workers, self._flags = folder, {}, flags
        folder.mkdir()
        file = folder / "scheduler.json"
        here = ("--host", "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        self.scheduler = self._start("scheduler", "scheduler", *here, "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()

    def add(self, *names, **env):
        """An agent finds its worker's name in $WORKER."""
        here = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        for name in names:
            flags = (self.address, *here, "--no-nanny", "--nthreads", "1")
            self.workers[name] = self._start(name, "worker", *flags, WORKER=name, **env)
        wait_until(lambda: all("Registered to" in (self.folder / name / "log").read_text() for name in names))

    def _start(self, name, role, *flags, **env):
        (home := self.folder / name).mkdir()
        with (home / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", role, *flags, *self._flags]
            env = {**os.environ, "HOME": str(home), "TMPDIR": str(home), **env}
            return subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log)
