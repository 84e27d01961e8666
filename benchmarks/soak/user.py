"""A seeded user, who has the usual habits with git and does not mind whether a run is going."""

import re
import signal
import subprocess
import time
from contextlib import contextmanager

STEERING = ("fix_plan.md", "ralphkit.lock")


class User:
    def __init__(self, checkout, chance):
        self._checkout, self._chance, self._edits = checkout, chance, 0
        self._first = self._output("rev-parse", "HEAD")
        self.runner = None

    def act(self):
        """Do one thing and return its name, or None if git refused, as it may while the runner holds a lock."""
        action = self._chance.choice(ACTIONS)
        return action.__name__.replace("_", " ") if action(self) else None

    def follow(self, message):
        """Do what a run's last message asks for, and return the flags for the next run."""
        if restore := re.search(r"`git (restore [^`]*)`", message):
            self._git(*restore[1].split())
        elif re.search(r"[Cc]ommit (it all|or stash)|put the rest away", message):
            may_commit = "not on the branch" not in message and self._chance.random() < 0.5
            self._commit_all() if may_commit else self._git("stash", "-u")
        elif "ralphkit retry" in message:
            plan = self._checkout.root / "fix_plan.md"
            plan.write_text(re.sub(r"\[!\](.*\n) +- blocked:.*\n", r"[ ]\1", plan.read_text()))
        return ["--repair"] * ("--repair" in message)

    def edit(self):
        self._edits += 1
        name = f"mine/{self._chance.randrange(4)}"
        with (self._checkout.root / name).open("a") as file:
            file.write(f"edit {self._edits}\n")
        return self._chance.random() < 0.7 or self._git("add", name)

    def commit(self):
        self.edit()
        return self._commit_all() if self._chance.random() < 0.5 else self._git("commit", "-am", "Mine")

    def amend(self):
        return self._earlier(1) and self.edit() and self._git("commit", "--amend", "--no-edit", "--", "mine")

    def revert(self):
        """Revert a commit, and half of the time keep the plan and the lock, as one does to get past their conflicts."""
        commits = self._output("log", "-4", "--format=%H", "--invert-grep", "--grep=^ralphkit:", f"{self._first}..")
        if not commits or self._output("diff", "--name-only", "HEAD"):
            return self._git("stash") and False
        commit = self._chance.choice(commits.split())
        if self._chance.random() < 0.5:
            return self._git("revert", "--no-edit", commit) or self._give_up("revert")
        self._git("revert", "--no-commit", commit)
        kept = self._git("checkout", "HEAD", "--", *STEERING)
        return (kept and self._git("commit", "-m", "Take that out")) or self._give_up("revert")

    def soft_reset(self):
        return self._reset("--soft")

    def mixed_reset(self):
        return self._reset("--mixed")

    def hard_reset(self):
        return self._reset("--hard")

    def rebase(self):
        """Drop one of the last commits, or put them all on top of a new one. Later commits win any conflict."""
        if not (base := self._earlier(self._chance.randint(2, 5))):
            return False
        if self._chance.random() < 0.5:
            onto, base = base, self._output("rev-list", "--reverse", f"{base}..").partition("\n")[0]
        else:
            onto = self._output("commit-tree", "-p", base, "-m", f"Upstream {self._edits}", f"{base}^{{tree}}")
        return self._git("rebase", "-Xtheirs", "--onto", onto, base) or self._give_up("rebase")

    def squash_merge(self):
        """Squash another branch into this one, and now and then leave that uncommitted."""
        if self._output("diff", "--name-only", "HEAD"):
            return self._git("stash") and False
        other, base = self._other_branch(), self._earlier(self._chance.randint(1, 5))
        if base and self._chance.random() < 0.7:  # The last commits were meant for a branch of their own.
            self._git("branch", "--force", other)
            self._git("reset", "--keep", base)
        if not self._git("merge", "--squash", other):
            return self._insist("reset", "--merge") and False
        if self._chance.random() < 0.3:
            return True
        return self._git("commit", "-m", "Squashed") and (
            self._chance.random() < 0.5 or self._git("branch", "-D", other)
        )

    def stash(self):
        if self._chance.random() < 0.6:
            return self._git("stash", *self._chance.choice([[], ["-u"]]))
        if self._output("diff", "--name-only", "HEAD"):
            return False
        return self._git("stash", "pop") or (self._insist("reset", "--hard") and False)

    def switch(self):
        other = self._other_branch()
        return self._git("switch", *["-C"] * (self._chance.random() < 0.5), other)

    def clean(self):
        return self._git("clean", self._chance.choice(["-fd", "-xfd"]))

    def gc(self):
        """Git's manual warns that --prune=now can corrupt what another process is writing, so the runner waits."""
        if self._chance.random() < 0.5:
            return self._git("gc")
        with self._runner_stopped():
            time.sleep(0.1)
            return self._git("gc", "--prune=now")

    def stop_and_continue(self):
        """Stop the runner, as Ctrl-Z does, for longer than its limits on a session's silence and on a gate."""
        with self._runner_stopped():
            time.sleep(self._checkout.SHORTEST_LIMIT + 0.2 if self.runner and self._chance.random() < 0.2 else 0.1)
        return self.runner

    def interrupt(self):
        if self.runner:
            self.runner.send_signal(signal.SIGTERM)
        return self.runner

    @contextmanager
    def _runner_stopped(self):
        if self.runner:
            self.runner.send_signal(signal.SIGSTOP)
        yield
        if self.runner:
            self.runner.send_signal(signal.SIGCONT)

    def _reset(self, mode):
        return (commit := self._earlier(self._chance.randint(1, 2))) and self._git("reset", mode, commit)

    def _commit_all(self):
        return self._git("add", "-A") and self._git("commit", "-m", "All of it")

    def _give_up(self, operation):
        markers = [self._checkout.root / ".git" / name for name in ("REVERT_HEAD", "rebase-merge")]
        if any(marker.exists() for marker in markers) and not self._insist(operation, "--abort"):
            self._git(operation, "--quit")
            self._insist("reset", "--hard")
        return False

    def _earlier(self, steps):
        """Return the commit that many steps back, unless that is before the first."""
        return self._output("rev-parse", "--quiet", "--verify", f"HEAD~{steps}")

    def _other_branch(self):
        return "side" if self._output("branch", "--show-current") == "main" else "main"

    def _insist(self, *args):
        return any(self._git(*args) or time.sleep(0.05) for _ in range(10))

    def _git(self, *args):
        return self._run(*args).returncode == 0

    def _output(self, *args):
        return self._run(*args).stdout.strip()

    def _run(self, *args):
        checkout = self._checkout
        return subprocess.run(["git", *args], cwd=checkout.root, env=checkout.env, capture_output=True, text=True)


ACTIONS = (
    *(User.edit, User.commit, User.amend, User.revert, User.revert, User.rebase, User.rebase),
    *(User.soft_reset, User.mixed_reset, User.hard_reset, User.squash_merge, User.squash_merge, User.stash),
    *(User.switch, User.clean, User.gc, User.stop_and_continue, User.interrupt),
)
