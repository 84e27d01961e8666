"""The soak in which a user works with git during and between runs, and the checks of each run's ending."""

import json
import random
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

from checkout import HERE, Checkout
from user import STEERING, User

ACTIONS_IN_A_PROJECT = 40
ITEMS = 8
SECONDS_OF_A_HANG = 60
MOST_REMEDIES = 8
FAULTS = (
    "exits with 0 over a tick whose code is missing",
    "exits with 0 over a gate that is red in a fresh clone",
    "changes to the user's work",
    "hangs",
    "tracebacks",
    "projects that no remedy brought to exit 0",
)


def habits(folder, count, options):
    facts, faults = Counter(actions=0), Counter(dict.fromkeys(FAULTS, 0))
    while facts["actions"] < count:
        facts["projects"] += 1
        seed = options.seed * 10_000 + facts["projects"]
        soak = _Soak(UsedProject(folder / str(seed), options, seed), random.Random(seed), facts, faults)
        soak.work(min(ACTIONS_IN_A_PROJECT, count - facts["actions"]))
        soak.finish()
    return dict(sorted(facts.items())), faults


class UsedProject(Checkout):
    SHORTEST_LIMIT = 3

    def __init__(self, home, options, seed):
        super().__init__(home, options.python, SEED=seed)
        limit, numbers = f"{self.SHORTEST_LIMIT}s", range(1, ITEMS + 1)
        settings = {
            "agent": "command",
            "command": f"bash '{HERE}/habits_agent.sh'",
            "gates": [{"name": "tests", "run": f"bash '{HERE}/habits_gate.sh'"}],
            "jobs": options.jobs,
            "sandbox": "none",
            "limits": {"idle": limit, "gate": limit},
        }
        self.write(
            {
                "ralphkit.yaml": json.dumps(settings),
                "specs/app.md": "".join(f"# Part {n}\n\nThere is an item {n}.\n\n" for n in numbers),
                "fix_plan.md": "".join(f"- [ ] R{n}: Item {n}\n  - spec: app.md#part-{n}\n" for n in numbers),
                ".gitignore": "ignored-*\n",
                **{f"{folder}/{k}": f"{folder} {k}\n" for folder in ("parts", "mine") for k in range(4)},
            }
        )
        self.git("init", "-b", "main")
        self.git("add", ".")
        self.git("commit", "-m", "Start")

    def users_work(self, is_running):
        """Return the bytes of the user's files, staged or not, and their stashes. Between runs, all new code too."""
        dirty = [] if is_running else self.git("ls-files", "--modified", "--others", "--exclude-standard").split()
        names = [*(f"mine/{k}" for k in range(4)), *(name for name in dirty if name not in STEERING)]
        return {name: self._content(name) for name in (*names, "index", "stash")}

    def has_changed(self, work):
        return any(self._content(name) != content for name, content in work.items())

    def _content(self, name):
        commands = {"index": ("ls-files", "--stage", "mine"), "stash": ("stash", "list", "--format=%H")}
        if name in commands:
            return self.git(*commands[name])
        return (self.root / name).read_bytes() if (self.root / name).exists() else None

    def tips(self):
        return dict(
            map(str.split, self.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads").splitlines())
        )

    def has_lost_commits(self, tips):
        return any(self.git("rev-list", tip, f"^{ref}") for ref, tip in tips.items())

    def faults_of_exit_0(self):
        """Check the commit that the run tested last, since the user may have moved the branch a moment later."""
        clone, commit = self.home / f"clone-{time.monotonic_ns()}", (self.home / "last-tested").read_text().strip()
        self.git("clone", "--shared", "--no-checkout", ".", str(clone))
        self.git("checkout", commit, cwd=clone)
        plan, used = (clone / "fix_plan.md").read_text(), "".join(part.read_text() for part in clone.glob("parts/*"))
        ids = re.findall(r"\[.\] (R\d+): Item", plan)
        has_code = all((clone / "items" / id).exists() and f"uses {id}\n" in used for id in ids)
        gate = subprocess.run(["bash", HERE / "habits_gate.sh"], cwd=clone, env={**self.env, "HOME": str(clone)})
        return {FAULTS[0]: not (has_code and len(ids) == ITEMS), FAULTS[1]: gate.returncode != 0}


class _Soak:
    def __init__(self, project, chance, facts, faults):
        self._project, self._chance, self._facts, self._faults = project, chance, facts, faults
        self._user, self._flags = User(project, chance), []
        self._note_users_work()

    def work(self, actions):
        while actions:
            if not self._user.runner and self._chance.random() < 0.6:
                self._start()
            if self._user.runner:
                is_patient = self._chance.random() < 0.2
                self._await_run(SECONDS_OF_A_HANG if is_patient else self._chance.uniform(0, 0.7), is_patient)
            self._check_users_work()
            if name := self._user.act():
                actions -= 1
                self._facts.update(["actions", f"actions: {name}", *["actions during a run"] * bool(self._user.runner)])
            self._note_users_work()

    def finish(self):
        """Leave the runner alone, and do only what its messages ask for, until it exits with 0."""
        for _ in range(MOST_REMEDIES):
            was_disturbed = self._user.runner
            if not was_disturbed:
                self._start()
            if self._await_run(SECONDS_OF_A_HANG, is_patient=True) == 0 and not was_disturbed:
                return
        self._note({FAULTS[5]: True})

    def _start(self):
        self._user.runner = self._project.start(*self._flags)

    def _await_run(self, seconds, is_patient):
        """Wait for the run to end and check how it did. Return its exit code, or None if it is still going."""
        runner = self._user.runner
        with suppress(subprocess.TimeoutExpired):
            runner.wait(seconds)
        if runner.poll() is None and is_patient:
            self._note({"hangs": True})
            runner.send_signal(signal.SIGTERM)
            runner.wait()
        if (code := runner.poll()) is None:
            return None
        self._user.runner, message = None, (self._project.home / "errors").read_text()
        self._facts[f"runs that ended with {code}"] += 1
        self._note({"tracebacks": "Traceback" in message, **(self._project.faults_of_exit_0() if code == 0 else {})})
        self._check_users_work()
        self._flags = self._user.follow(message) if is_patient or self._chance.random() < 0.5 else []
        self._note_users_work()
        return code

    def _note_users_work(self):
        self._work, self._tips = self._project.users_work(bool(self._user.runner)), self._project.tips()

    def _check_users_work(self):
        self._note({FAULTS[2]: self._project.has_changed(self._work) or self._project.has_lost_commits(self._tips)})

    def _note(self, faults):
        for name in filter(faults.get, faults):
            self._faults[name] += 1
            print(
                f"Project {self._project.home.name}: {name}\n{(self._project.home / 'errors').read_text()}", flush=True
            )
