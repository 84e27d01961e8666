"""Each measure yields rows: what, against what, the result, the target, and whether it holds."""

import json
import sys
from itertools import count, pairwise
from statistics import median

from project import RALPHKIT, Project
from suite_runs import suite_runs

from ralphkit.project.settings.keys import Limits
from support.api_rules import KEY
from support.model_server import ModelServer, Reply, call

IMPORTS = (sys.executable, "-c", "import click, yaml")
_AGAINST_IMPORTS = '`python -c "import click, yaml"`'


class Bench:
    def __init__(self, folder, specs):
        self._homes, self._specs = (folder / str(number) for number in count()), specs

    def project(self, items, spec_copies=0, **options):
        return Project(next(self._homes), items, [self._specs] * spec_copies, **options)


def jobs(bench):
    def build(jobs, gate):
        return bench.project(16, work="sleep 5", gates=[gate]).build("-j", jobs)

    yield faster("16 independent items of 5 s, `-j 8`", "80 s", 80 / build("8", "true"), 6.5)
    ratio = build("1", "sleep 2") / build("8", "sleep 2")
    yield faster("The same, with a gate that takes 2 s", "`-j 1`", ratio, 4.5)


def shared_file(bench):
    def build(jobs):
        work = 'sleep 5; sed "s/^old $RALPHKIT_ITEM$/new/" shared.py > edited; mv edited shared.py'
        project = bench.project(8, work=work, paths="shared.py")
        project.write({"shared.py": "".join(f"old R{number}\n\n" for number in range(1, 9))})
        project.run("sh", "-c", "git add -A && git commit -m Shared")
        seconds = project.build("-j", jobs)
        assert (project.root / "shared.py").read_text().split() == ["new"] * 8
        return seconds

    name = "8 items of 5 s that each change their own lines of one shared file, `-j 8`"
    yield faster(name, "`-j 1`", build("1") / build("8"), 5)


def overhead(bench):
    cases = {
        "40 items, instant agent, gate `true`, no sandbox": {},
        "The same with 1 MB of specs": {"spec_copies": 1},
        "The same in a repository of 20,000 files": {"files": 20_000},
    }
    for name, options in cases.items():
        pairs = [(bench.project(40, **options).build(), bench.project(40, **options).shell_loop()) for _ in range(3)]
        ours, theirs = map(median, zip(*pairs, strict=True))
        yield name, f"the shell loop, {theirs:.2f} s", f"{ours / theirs:.1f} times", "none", True


def commands(bench):
    usual, tenfold = bench.project(500, 1), bench.project(5000, 10)
    targets = {"--help": ("", 1.5), "status": (" on 500 items", 4), "drift": (" on 1 MB of specs", 10)}
    imports, *ours = in_turns(15, (usual, *IMPORTS), *((usual, RALPHKIT, word) for word in targets))
    for (word, (what, target)), seconds in zip(targets.items(), ours, strict=True):
        yield at_most(f"`{word}`{what}", f"{_AGAINST_IMPORTS}, {imports:.2f} s", seconds / imports, target)
    for word in ("drift", "status"):
        times = in_turns(3, (usual, RALPHKIT, word), (tenfold, RALPHKIT, word))
        memories = [project.peak_memory(RALPHKIT, word) for project in (usual, tenfold)]
        for what, (small, large) in (("time", times), ("memory", memories)):
            yield at_most(f"`{word}` on ten times that input: {what}", "the usual size", large / small, 12)


def in_turns(rounds, *runs):
    """The median time of each."""
    times = ([project.seconds(*command) for project, *command in runs] for _ in range(rounds))
    return list(map(median, zip(*times, strict=True)))


def prompts(bench):
    def prompt(project):
        project.write({"fix_plan.md": "- [ ] R0: First\n" + (project.root / "fix_plan.md").read_text()})
        found = json.loads(project.run(RALPHKIT, "prompt", "--json"))
        return next(part["tokens"] for part in found["parts"] if part["name"] == "item"), found["tokens"]

    (small, _), (large, whole), budget = prompt(bench.project(9)), prompt(bench.project(4999, 1)), Limits().prompt
    name = "The build prompt with 5,000 items and 1 MB of specs"
    yield at_most(f"{name}: its item part", "10 items and one spec", large / small, 1)
    yield at_most(f"{name}: all of it", f"its budget of {budget:,} tokens", whole / budget, 1)


def prefixes(bench):
    for agent in ("anthropic", "openai"):
        project = bench.project(1, agent=agent, model="claude-sonnet-5-6", drift={"audit": "never"})
        project.write({"src/AGENT.md": "A sign that turns up in mid-session.\n"})
        turns = [call("bash", command="ls"), call("search", pattern="Item"), call("read", path="no/such/file")]
        turns += [call("write", path=path, content="R1") for path in ("src/a.txt", "src/a.txt", "R1.txt")]
        with ModelServer() as server:
            server.replies = [*turns, Reply("Done.")]
            address = server.url + "/v1" * (agent == "openai")
            project.env |= {f"{agent.upper()}_BASE_URL": address, f"{agent.upper()}_API_KEY": KEY}
            project.build()
        exact = [extends(earlier, later) for earlier, later in pairwise(server.requests)]
        result = f"an exact prefix in {sum(exact)} of {len(exact)}"
        yield f"Each request of a built-in `{agent}` session", "the one before it", result, "all", all(exact)


def extends(earlier, later):
    return json.dumps(later | {"messages": later["messages"][: len(earlier["messages"])]}) == json.dumps(earlier)


def gate_runs(bench):
    def runs(items):
        project = bench.project(items, gates=["echo test >> ~/runs"])
        project.build()
        return len((project.home / "runs").read_text().split())

    each = (runs(30) - runs(10)) / 20
    yield "Gate runs for each further landed item, one job, no test altered", "", f"{each:g}", "1", each == 1


def faster(name, against, ratio, target):
    return name, against, f"{ratio:.1f} times faster", f"at least {target}", ratio >= target


def at_most(name, against, ratio, target):
    return name, against, f"{ratio:.{2 if target == 1 else 1}f} times", f"at most {target}", ratio <= target


_MEASURES = (jobs, shared_file, overhead, commands, prompts, prefixes, gate_runs, suite_runs)
ALL = {measure.__name__: measure for measure in _MEASURES}
