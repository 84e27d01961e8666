"""A scratch repository with a home folder of its own, driven through real git and the real command."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass

# A project's `setup` needs these to install packages. No provider's variable is among them.
PASSED_ON = re.compile(
    r"PATH|(PIP|UV|NPM_CONFIG|npm_config|SSL_CERT)_\w+|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE"
)
PROOF_STEP = re.compile(r"^ +[✓✗!] proof (fails first|mutants) +(.*)$", re.MULTILINE)
UNITS = {"h": 3600, "m": 60, "s": 1}


@dataclass(frozen=True)
class Answer:
    """This is what one `ralphkit verify` has said."""

    findings: list[dict]
    remarks: list[dict]
    progress: str
    seconds: float

    def remarks_of(self, *kinds):
        return [remark["text"] for remark in self.remarks if remark["kind"] in kinds]

    @property
    def has_reached_proof(self):
        return bool(PROOF_STEP.search(self.progress))

    @property
    def has_tried_mutants(self):
        return "proof mutants" in self.progress and "No mutant of the changed lines" not in self.progress

    @property
    def objection(self):
        """This says why the change is unproven, under `proof: require` as under `report`."""
        reasons = [finding["reason"] for finding in self.findings if finding["stage"] == "proof"]
        return "; ".join(reasons + self.remarks_of("unproven"))

    @property
    def refusal(self):
        return "; ".join(f"{finding['stage']}: {finding['reason']}" for finding in self.findings)

    @property
    def seconds_of_proof(self):
        times = " ".join(shown for _, shown in PROOF_STEP.findall(self.progress))
        return sum(float(number) * UNITS[unit] for number, unit in re.findall(r"([\d.]+)([hms])", times))


class Clone:
    def __init__(self, home, python):
        """`python` is the interpreter whose ralphkit is measured."""
        # -P keeps the project's own modules off the interpreter's path.
        self.root, self._ralphkit = home / "project", [python, "-P", "-m", "ralphkit"]
        self.root.mkdir(parents=True)
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        self.env = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
        self.env |= {"HOME": str(home), "LANG": "C.UTF-8", "TERM": "dumb"}

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def git(self, *args):
        return self._run("git", "-c", "core.quotePath=false", *args, check=True).stdout.strip()

    def init(self):
        self._run(*self._ralphkit, "init", check=True)

    def verify(self, base, *flags):
        started = time.perf_counter()
        done = self._run(*self._ralphkit, "verify", base, "--json", *flags)
        seconds = time.perf_counter() - started
        if done.returncode not in (0, 4) or not done.stdout:
            last_line = done.stderr.strip().rpartition("\n")[2]
            return Answer([{"stage": "error", "reason": last_line, "detail": ""}], [], done.stderr, seconds)
        said = json.loads(done.stdout)
        return Answer(said["findings"], said["remarks"], done.stderr, seconds)

    def _run(self, *command, check=False):
        return subprocess.run(
            command, cwd=self.root, env=self.env, check=check, capture_output=True, text=True, errors="replace"
        )
