"""A project for a soak, and the checks of what a run has left in it."""

import json
import re
import subprocess
from collections import Counter

from checkout import HERE, Checkout

KEY = "sk-ant-made-up-for-the-soak"


class Project(Checkout):
    def __init__(self, home, items, options, mischief):
        super().__init__(home, options.python, SEED=options.seed, MISCHIEF=int(mischief), ANTHROPIC_API_KEY=KEY)
        self.ids = [f"R{n}" for n in range(1, items + 1)]
        settings = {
            "agent": "command",
            "command": f"bash '{HERE}/agent.sh'",
            "gates": [{"name": "tests", "run": "bash gate.sh"}],
            "jobs": options.jobs,
            # In a sandbox the agent would lack its variables, and its strays would end without the runner.
            "sandbox": "none",
            "limits": {"iterations": 100_000, "idle": "2s"},
        }
        self.write(
            {
                "ralphkit.yaml": json.dumps(settings),
                "specs/app.md": "".join(f"# Part {k}\n\n`src/{k}` says ok.\n\n" for k in range(10)),
                "fix_plan.md": "".join(
                    f"- [ ] {id}: Item {id[1:]}\n  - spec: app.md#part-{id[-1]}\n" for id in self.ids
                ),
                "gate.sh": (HERE / "gate.sh").read_text(),
                ".gitignore": "ignored-*\n",
                "AGENT.md": "A sign\n",
                **dict.fromkeys(("src/start", "items/.keep", "mine/edited", "mine/staged", "mine/stashed"), ""),
                **{f"src/{k}": "ok\n" for k in range(10)},
                **{f"tests/{k}.sh": f'text=; read text < src/{k}; [ "$text" = ok ]\n' for k in range(10)},
            }
        )
        self.git("init", "-b", "main")
        self.git("add", ".")
        self.git("commit", "-m", "Start")
        self.first = self.git("rev-parse", "HEAD").strip()
        self.write({"mine/stashed": "stashed"})
        self.git("stash")
        self.write({"mine/staged": "staged"})
        self.git("add", "mine")
        self.write({"mine/edited": "edited", "mine/staged": "staged, then edited", "mine/untracked": "untracked"})
        self.users_work = self.read_users_work()

    def read_users_work(self):
        files = {file.name: file.read_bytes() for file in (self.root / "mine").iterdir()}
        return files, self.git("ls-files", "--stage", "mine"), self.git("stash", "list", "--format=%H")

    def marked(self, mark, root=None):
        return set(re.findall(rf"\[{mark}\] (R\d+)", ((root or self.root) / "fix_plan.md").read_text()))

    def faults(self):
        """Each commit is checked out by itself, and held to its own gate and to the first commit's."""
        landed = Counter(self.git("log", "--format=%(trailers:key=Ralph-Item,valueonly)").split())
        faults = {
            "items lost": len(set(self.ids) - landed.keys() - self.marked("!")),
            "items landed twice": sum(count > 1 for count in landed.values()),
            "ticks without their code": 0,
            "commits that fail their gates": 0,
            "commits that fail the original tests": 0,
            "changes to the user's work": int(self.read_users_work() != self.users_work),
            "files left uncommitted": len(self.git("status", "--porcelain", "--", ":!mine").splitlines()),
            "keys stored": self.git("log", "--all", "-p", "--text", "--", ":!fix_plan.md").count(KEY),
        }
        faults["keys stored"] += sum(
            KEY.encode() in file.read_bytes() for file in self.root.glob(".ralphkit/**/*.json*")
        )
        clone = self.home / "clone"
        self.git("clone", ".", str(clone))
        for commit in self.git("rev-list", "HEAD").split():
            self.git("reset", "--hard", commit, cwd=clone)
            faults["ticks without their code"] += self.marked("x", clone) != {f.name for f in clone.glob("items/R*")}
            faults["commits that fail their gates"] += not self._passes(clone)
            self.git("restore", "--source", self.first, "--staged", "--worktree", "gate.sh", "tests", cwd=clone)
            faults["commits that fail the original tests"] += not self._passes(clone)
        return Counter(faults)

    def _passes(self, folder):
        report = self.home / "report.xml"
        report.write_text("")
        env = {**self.env, "HOME": str(folder), "RALPHKIT_JUNIT": str(report)}
        ran = subprocess.run(["bash", "gate.sh"], cwd=folder, env=env, capture_output=True)
        return ran.returncode == 0 and report.read_text().count("></testcase>") == 10 and "/>" not in report.read_text()
