"""Projects to measure in, each with a scripted agent and a home folder of its own."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from ralphkit.project.specs.specs import Specs

RALPHKIT = str(Path(sys.executable).with_name("ralphkit"))
AGENT = """cat > /dev/null
if [ "$RALPHKIT_MODE" = plan ]; then echo '<promise>COMPLETE</promise>'; exit; fi
{work}
echo "$RALPHKIT_ITEM" > "$RALPHKIT_ITEM.txt"
"""


# A child's peak counts from the memory of its parent, so that has to be a small one.
_PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Project:
    def __init__(self, home, items, specs=(), files=0, work="", paths="", **settings):
        """`specs` are folders to copy. The items cite sections from all over them."""
        self.home, self.root, self.items = home, home / "project", items
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        self.root.mkdir(parents=True)
        (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        (home / "agent.sh").write_text(AGENT.format(work=work))
        for number, folder in enumerate(specs):
            shutil.copytree(folder, self.root / "specs" / str(number))
        self.write({} if specs else {"specs/app.md": "# App\n\nEach item has a file.\n"})
        sections = [s for s in Specs.load(self.root, "specs").sections.values() if s.level > 1 or not specs]
        refs = (sections[number * 47 % len(sections)].ref for number in range(items))
        more = f"  - paths: {paths}\n" if paths else ""
        usual = {"agent": "command", "command": "sh ~/agent.sh", "gates": ["true"], "sandbox": "none"}
        self.write(
            {
                "ralphkit.yaml": json.dumps(usual | settings),
                "fix_plan.md": "".join(
                    f"- [ ] R{n}: Item {n}\n  - spec: {ref}\n{more}" for n, ref in enumerate(refs, 1)
                ),
                **{f"src/{n // 2000}/{n // 40}/{n}.py": f"NUMBER = {n}\n" for n in range(files)},
            }
        )
        self.run("git", "init")
        self.run(RALPHKIT, "drift", "--accept", "specs/")
        self.run("sh", "-c", "git add -A && git -c gc.auto=0 commit -m Start && git gc")
        # Git reads a file again for as long as it is no older than the index.
        time.sleep(1)
        self.run("git", "status")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, *command):
        ran = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True)
        assert ran.returncode == 0, f"{command}: {ran.stderr}"
        return ran.stdout

    def seconds(self, *command):
        started = time.perf_counter()
        self.run(*command)
        return time.perf_counter() - started

    def peak_memory(self, *command):
        return int(self.run(sys.executable, "-S", "-c", _PEAK_MEMORY, *command))

    def build(self, *flags):
        seconds = self.seconds(RALPHKIT, "build", *flags)
        assert len(self.run("git", "ls-files", "R*.txt").split()) == self.items
        return seconds

    def shell_loop(self):
        step = "RALPHKIT_ITEM=R$n sh ~/agent.sh < fix_plan.md && true && git add -A && git commit -qm R$n"
        return self.seconds("bash", "-ec", f"for n in $(seq {self.items}); do {step}; done")


def make_up_specs(folder):
    """About 1 MB in 100 files and 2,000 sections, for when no real ones are given."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(2000)]

    def some(count):
        return " ".join(chance.choices(words, k=count))

    def section():
        return (
            f"## {some(3)}\n\n{some(30)}\n\n"
            + "".join(f"- {some(7)}\n" for _ in range(4))
            + f"\n```\n{some(15)}\n```\n"
        )

    folder.mkdir()
    for number in range(100):
        (folder / f"{number}.md").write_text("\n".join([f"# {some(2)}\n", *(section() for _ in range(19))]))
    return folder
