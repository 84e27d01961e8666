"""A user's repository with a home folder of its own, driven through real git and the real command."""

import json
import os
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).parent.resolve()


class Checkout:
    def __init__(self, home, python, **variables):
        """`python` is the interpreter whose ralphkit is soaked."""
        self.root, self.home, self._ralphkit = home / "project", home, [python, "-m", "ralphkit"]
        (home / "sessions").mkdir(parents=True)
        (home / ".gitconfig").write_text("[user]\nname = Soak\nemail = soak@example.com\n")
        self.env = {name: str(value) for name, value in {"PATH": os.environ["PATH"], "HOME": home, **variables}.items()}

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def git(self, *args, cwd=None):
        command = ["git", "--no-optional-locks", *args]
        return subprocess.run(
            command, cwd=cwd or self.root, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def start(self, *flags):
        with (self.home / "errors").open("w") as errors:
            command = [*self._ralphkit, "build", *flags]
            return subprocess.Popen(command, cwd=self.root, env=self.env, stdout=subprocess.DEVNULL, stderr=errors)

    def seconds_of(self, command):
        started = time.perf_counter()
        subprocess.run([*self._ralphkit, command], cwd=self.root, env=self.env, check=True, capture_output=True)
        return time.perf_counter() - started

    def events(self):
        with (self.root / ".ralphkit/events.jsonl").open() as lines:
            yield from (json.loads(line) for line in lines if line.endswith("}\n"))
