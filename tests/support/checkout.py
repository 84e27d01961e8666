"""A user's folder, driven through real git and the real command."""

import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from textwrap import dedent

import yaml

RALPHKIT = [sys.executable, "-m", "ralphkit"]
WRITES_A_FILE = 'echo "$RALPHKIT_ITEM" > "$RALPHKIT_ITEM.txt"'
# Starts a daemon in a session of its own, and prints its id.
_DAEMON = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True, stdout=s.DEVNULL).pid)"
DETACHES = shlex.join([sys.executable, "-c", _DAEMON])
PROMISE = "<promise>COMPLETE</promise>"
COMPLETE = f"echo '{PROMISE}'"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Checkout:
    # Without a `support.forks.Forks`, every command starts a fresh interpreter.
    forks = None

    def __init__(self, root, outside=None):
        self.root, self._agent = root, None
        root.mkdir(parents=True, exist_ok=True)
        self.outside = outside or root.parent / "outside"
        (self.outside / "prompts").mkdir(parents=True, exist_ok=True)
        self.roles()

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def has(self, name):
        return (self.root / name).exists()

    def commit(self, files=()):
        self.write(dict(files))
        self.git("add", "-A")
        self.git("commit", "-qm", "By the user", "--no-verify", "--allow-empty")

    def configure(self, **settings):
        script = shlex.quote(str(self.outside / "agent.sh"))
        usual = {"agent": "command", "command": f"bash {script}", "sandbox": "none", "gates": ["! cat bug 2>&-"]}
        self._agent = settings.get("agent")
        self.write({"ralphkit.yaml": yaml.safe_dump({**usual, **settings}, sort_keys=False).encode()})

    def agent(self, script):
        """A scripted agent that saves its prompts. It can play the user too, in $CHECKOUT.

        `await CONDITION` waits for it, and `seen PATTERN [N]` asks whether the journal has that many such events.
        """
        opening = f"""
            CHECKOUT={shlex.quote(str(self.root))}
            OUTSIDE={shlex.quote(str(self.outside))}
            SESSION=1; set -C
            until {{ true > "$OUTSIDE/prompts/$SESSION"; }} 2>/dev/null; do SESSION=$((SESSION + 1)); done; set +C
            cat > "$OUTSIDE/prompts/$SESSION"
            await() {{ for _ in {{1..1200}}; do eval "$1" && return; sleep 0.05; done; echo "never: $1" >&2; exit 1; }}
            seen() {{ [ "$(grep -c -- "$1" "$CHECKOUT/.ralphkit/events.jsonl")" -ge "${{2:-1}}" ]; }}
        """
        (self.outside / "agent.sh").write_text(dedent(opening) + dedent(script) + "\n")

    def roles(self, build=WRITES_A_FILE, plan=COMPLETE, review=COMPLETE):
        """In `plan`, `shown TEXT` asks whether the prompt has TEXT, and `add TITLE [SLUG]` adds an item."""
        helpers = """
            shown() { grep -qF -- "$1" "$OUTSIDE/prompts/$SESSION"; }
            add() { echo "- [ ] $1"; [ -z "$2" ] || echo "  - spec: specs/app.md#$2"; } >> fix_plan.md
        """
        cases = (
            f"{mode})\n{dedent(script)}\n;;" for mode, script in (("plan", plan), ("review", review), ("*", build))
        )
        self.agent("\n".join([dedent(helpers), "case $RALPHKIT_MODE in", *cases, "esac"]))

    def builds(self, files, plan=COMPLETE):
        """Every build session writes these files, and deletes those that are None."""
        steps = (
            f"rm -f {name}"
            if text is None
            else f"mkdir -p ./$(dirname {name}); printf '%s\\n' {shlex.quote(text)} > {name}"
            for name, text in files.items()
        )
        (self.outside / "build.sh").write_text("\n".join(steps))
        self.roles('. "$OUTSIDE/build.sh"', plan)

    def attempts(self, *changes, code=0):
        """Build with the settings that `init` wrote. Attempt n starts clean and writes the nth change.

        Returns the reason for each attempt that failed.
        """
        steps = ["git reset -q --hard; git clean -fdq; case $RALPHKIT_ATTEMPT in"]
        for number, files in enumerate(changes, 1):
            writes = (f"mkdir -p ./$(dirname {it}); printf %s {shlex.quote(text)} > {it}" for it, text in files.items())
            steps.append(f"{number}) {'; '.join(writes)};;")
        self.edit("ralphkit.yaml", "attempts: 3", f"attempts: {len(changes)}")
        builds = "\n".join([*steps, "esac"])
        self.run(
            "build", "--command", f'if [ "$RALPHKIT_MODE" = build ]; then {builds}; else {COMPLETE}; fi', code=code
        )
        return [event["reason"] for event in self.events("attempt_failed")]

    def plays(self, *calls, **settings):
        """The built-in agent's one build session makes these calls, a turn each. Text is a call of `bash`."""
        calls = [{"tool": "bash", "command": call} if isinstance(call, str) else call for call in calls]
        self.write(
            {"turns.yaml": yaml.safe_dump({"sessions": [{"turns": [{"calls": [call]} for call in calls]}]}).encode()}
        )
        self.configure(agent="replay", replay="turns.yaml", **settings)

    def answers(self):
        """What the tools told the built-in agent, in its first session."""
        entries = map(json.loads, self.read(self.events("session_started")[0]["transcript"]).splitlines())
        return [answer["text"] for entry in entries for answer in entry.get("answers", ())]

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new).encode()})

    def drift(self, *flags, code=5):
        found = self.run("drift", "--json", *flags, code=code).json["findings"]
        return [(each["kind"], each["spec"].removeprefix("specs/app.md#")) for each in found]

    def items(self, count, **fields):
        """A plan of R1, R2 and so on. `fields` are by id."""
        ids = (f"R{number}" for number in range(1, count + 1))
        self.commit({"fix_plan.md": "".join(f"- [ ] {id}: Item {id}\n  {fields.get(id, '')}\n" for id in ids)})

    def goals(self):
        return [event["goal"] for event in self.events("planned")]

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    @property
    def prompts(self):
        return [file.read_text() for file in sorted((self.outside / "prompts").iterdir(), key=lambda f: int(f.name))]

    def start(self, *args, cwd=".", env=None, stdin="", fresh=False):
        """With `fresh`, the command gets a new interpreter, as a test of signals or of starting and ending needs."""
        cwd, env = self.root / cwd, {**os.environ, **(env or {})}
        (self.outside / "stdin").write_text(stdin)
        with (self.outside / "stdin").open() as source:
            if self.forks and self.forks.suit(args, env) and not fresh:
                return self.forks.server_for(self._agent).start(args, cwd, env, source)
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            return subprocess.Popen([*RALPHKIT, *args], cwd=cwd, env=env, stdin=source, text=True, **pipes)

    def run(self, *args, code=0, **options):
        return finish(self.start(*args, **options), code)

    def events(self, *kinds):
        journal = self.read(".ralphkit/events.jsonl") if self.has(".ralphkit/events.jsonl") else ""
        events = map(json.loads, journal.split("\n")[:-1])
        return [event for event in events if not kinds or event["event"] in kinds]

    def landed(self):
        return self.git("log", "--reverse", "--format=%(trailers:key=Ralph-Item,valueonly)").split()

    def states(self):
        return {item["id"]: item["state"] for item in self.run("status", "--json").json["items"]}


def finish(process, code):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert "Traceback" not in err or process.returncode == 4, err  # Exit 4 may quote a gate's own traceback.
    assert code in (process.returncode, None), out + err
    return Ran(process.returncode, out, err)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stop_now(repo, *command):
    """Start a command, and stop it once a file `outside/waits` exists."""
    with repo.start(*command) as run:
        wait_until((repo.outside / "waits").exists)
        repo.run("stop", "--now")
        finish(run, 3)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")
