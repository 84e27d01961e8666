"""Drives a project through git and the installed command. It needs no pytest, unlike the tests' own `Checkout`."""

import json
import os
import subprocess
import sys
from collections import namedtuple

Ran = namedtuple("Ran", "code out err")
# With -P, nothing in the project's folder can stand in for the release.
PYTHON = [sys.executable, "-P"]


class Checkout:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def git(self, *args):
        subprocess.run(["git", *args], cwd=self.root, check=True)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "By the user")

    def start(self, *args, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*PYTHON, "-m", "ralphkit", *args]
        return subprocess.Popen(command, cwd=self.root, env=os.environ | (env or {}), text=True, **pipes)

    def run(self, *args, code=0, env=None, stdin=""):
        process = self.start(*args, env=env)
        out, err = process.communicate(stdin)
        assert code in (None, process.returncode) and "Traceback" not in err, f"{args}\n{out}{err}"
        return Ran(process.returncode, out, err)

    def events(self):
        return [json.loads(line) for line in (self.root / ".ralphkit/events.jsonl").read_text().split("\n")[:-1]]
