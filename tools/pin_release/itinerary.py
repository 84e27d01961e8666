"""The commands and requests that are put to a release. tests/release/tours.py explains a step.

A step's `loose` names the keys whose values are pinned only by their kind, and `only` all the keys to pin.
"""

from projects import INPUTS, SETTINGS, USUAL_LIMITS, spec

# What is worded by ralphkit, or differs from run to run.
WORDING = ["agent_detail", "detail", "doing", "error", "message", "reason", "remarks", "sandbox"]
PASSING = ["commit", "ref", "seconds", "since", "started", "time"]
LOOSE = [*WORDING, *PASSING]
STABLE_EVENTS = [
    "run_started",
    "drift_found",
    "planned",
    "attempt_started",
    "attempt_failed",
    "item_landed",
    "item_blocked",
    "waiting",
    "run_finished",
]
# The parameters that docs/plugins.md names, by how many they are.
DOCUMENTED_CALLS = {
    "Agent": 2,
    "Agent.describe": 0,
    "Agent.run": 1,
    "PassingFault": 2,
    "Result": 2,
    "Session.run": 2,
    "ToolCalled": 2,
    "Usage": 5,
}


def run(words, *more, loose=LOOSE, **step):
    return {"run": [*words.split(), *more], "loose": loose, **step}


def read(words, loose=()):
    """All that this prints comes from what is stored, so nothing may be lost from it, and no list may grow."""
    return run(words, loose=loose, exact_lists=True)


def ask(method, path, **step):
    return {"method": method, "path": path, "loose": [*LOOSE, "line"], **step}


def tour(*steps, project="half-built"):
    return {"project": project, "steps": steps}


def settings(name):
    return {"ralphkit.yaml": (INPUTS / f"{name}.yaml").read_text()}


_EDITED = {"specs/app.md": spec("one", "two", "three", "four", "eight").replace("Rule two.", "Rule two. And more.")}
_IN_THE_PROMPT = ["Rule five.", "lib/R5.txt:BUG in R5", "A hint that was taken.", "A hint that waits."]
_IN_TRANSCRIPTS = [
    "Words of the built-in agent.",
    "A question for a subagent.",
    "An answer of a tool: 42",
    "The plug-in ran build R5 1.",
    "A hint that was taken.",
]
_START = {"max_iterations": 5, "max_cost": 4.5, "max_time": "90m", "jobs": 2, "items": ["R5"]}

TOURS = {
    "reading": tour(
        read("status --json"),
        read("log --json"),
        read("log R4 --diff --json"),
        read("trace --json"),
        read("drift --json"),
        read("report --json"),
        run("prompt --json", loose=["prompt", "tokens", "name"], shows=_IN_THE_PROMPT),
        run("report -o -", shows=_IN_TRANSCRIPTS),
    ),
    "reading-a-command-agent": tour(run("report -o -", shows=["A warning about R1."]), project="half-landed"),
    # R5 has cost a quarter so far, so that it is blocked before any session.
    "spending": tour(
        run("build --item R5 --json", write={"ralphkit.yaml": SETTINGS + "limits: {item_cost: 0.2}\n"}),
    ),
    "checking": tour(
        run("signs --json", loose=["message", "tokens"]),
        run("spec --check --json", write={"specs/faulty.md": "# Faulty\n\nSee [this](gone.md).\n"}),
        run("spec --index --json"),
        run("drift --json", write=_EDITED),
        run("doctor --json"),
        run("clean --json", loose=["workspaces"]),
        run("status --no-such-flag"),
    ),
    "settings": tour(
        run("build --dry-run --json", write=settings("every_key")),
        run("build --dry-run --json", write=settings("every_shorthand")),
        run("status", write=settings("inner_shorthands")),
    ),
    "plugin": tour(
        run("build --item R5 --agent priced --model busy --json", write=_EDITED),
        run("build --item R6 --agent priced --model hasty -n 1 -j 2 --json"),
        run("build --item R6 --agent priced --model refused --json"),
    ),
    "interrupting": tour(run("build --json --command", "sleep 60", interrupt_at="attempt_started")),
    "routes": tour(
        ask("GET", "/?token=TOKEN", headers={}),
        ask("GET", "/api/events?after=0&limit=2"),
        ask("GET", "/api/status", headers={}),
        ask("GET", "/api/status", headers={"Authorization": "Bearer TOKEN", "Origin": "null"}),
        ask("GET", "/api/nowhere"),
        ask("GET", "/api/start"),
        ask("POST", "/api/start", body={"jobs": 0}),
        ask("POST", "/api/hint", body={"text": "Too long."}, padding=100_000),
        ask("POST", "/api/pause"),
        ask("POST", "/api/hint", body={"text": "From a program.", "item": "R6"}),
        ask("POST", "/api/retry", body={"item": "R4", "answer": "Blue.", "resume": True}),
        ask("POST", "/api/start", body=_START),
        # The cost becomes unknown once the session has begun.
        ask("GET", "/api/status", until={"cost_usd": None, "run": {"jobs": [{"items": ["R5"], "doing": "<text>"}]}}),
        ask("POST", "/api/pause"),
        ask("POST", "/api/resume"),
        # The run may have ended by the time of the answer.
        ask("POST", "/api/stop", body={"now": True}, loose=[*LOOSE, "state"]),
        ask("GET", "/api/status", until={"running": False}),
    ),
    "running": tour(
        run("revert R2 --json"),
        run("spec --json", stdin="yes\n"),
        run("build --json", write={"ralphkit.yaml": SETTINGS + USUAL_LIMITS + "drift: {on_change: stop}\n"}),
        run("plan --changed --json"),
        # A planner may reword only an item that the lock knows an agent to have written.
        run("plan --json --command", "sed 's/Build six/Make six/' fix_plan.md > new && mv new fix_plan.md"),
        run("loop --task Work. -n 1 --json"),
    ),
    # What the demo builds is no promise.
    "demo": tour(run("demo ../demo --json", only=["event", "exit_code"])),
}
