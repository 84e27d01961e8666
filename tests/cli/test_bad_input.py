import shlex
import subprocess

import pytest

from support.checkout import RALPHKIT

PLAN = "# Plan\n\n- [ ] R1: One\n"
FAULTS = {
    "no items": ("fix_plan.md", "# Plan\n\nJust prose.\n", "fix_plan.md:", "ralphkit plan"),
    "boxes without a space": ("fix_plan.md", "# Plan\n- [] One\n", "fix_plan.md:2:", "`- [ ] Do this`"),
    "dangling after": ("fix_plan.md", PLAN + "  - after: R11\n", "fix_plan.md:4:", "Did you mean `R1`?"),
    "cycle": ("fix_plan.md", PLAN + "  - after: R2\n- [ ] R2: Two\n  - after: R1\n", "fix_plan.md:3:", "Remove one"),
    "dangling file": ("fix_plan.md", PLAN + "  - spec: specs/ap.md\n", "fix_plan.md:4:", "`specs/app.md`?"),
    "dangling section": ("fix_plan.md", PLAN + "  - spec: specs/app.md#tw\n", "fix_plan.md:4:", "`two`?"),
    "check as prose": ("fix_plan.md", PLAN + "  - Check: it is sorted\n", "fix_plan.md:4:", "`check: COMMAND`"),
    "check as a block": ("fix_plan.md", PLAN + "  - check:\n  ```\n  x\n  ```\n", "fix_plan.md:4:", "on one line"),
    "merged plan": ("fix_plan.md", PLAN + "<<<<<<< HEAD\n=======\n", "fix_plan.md:4:", "remove the markers"),
    "merged spec": ("specs/app.md", "```\n<<<<<<< a\n```\n<<<<<<< b\n", "specs/app.md:4:", "remove the markers"),
    "list without brackets": ("ralphkit.yaml", "protect: a/, b/\n", "ralphkit.yaml:1:", "[a/, b/]"),
    "huge plan": ("fix_plan.md", PLAN * 150_000, "fix_plan.md:", "the limit is 2 MB"),
    "huge spec": ("specs/app.md", "x" * 2_100_000, "specs/app.md:", "the limit is 2 MB"),
    "huge sign": ("a/AGENT.md", "x" * 2_100_000, "a/AGENT.md:", "the limit is 2 MB"),
    "time without a unit": ("ralphkit.yaml", "limits: {item_time: 30}\n", "ralphkit.yaml:1:", "30m"),
    "no gates": ("ralphkit.yaml", "agent: command\ncommand: x\n", "ralphkit.yaml:", "--no-gates"),
    "broken YAML": ("ralphkit.yaml", "agent: command\ngates: [a\n", "ralphkit.yaml:2:", "close every quote"),
    "unknown key": ("ralphkit.yaml", "agent: command\ngatse: [a]\n", "ralphkit.yaml:2:", "`gates`?"),
    "unknown agent": ("ralphkit.yaml", "gates: [a]\nagent: comand\n", "ralphkit.yaml:2:", "`command`?"),
    "no command": ("ralphkit.yaml", "gates: [a]\nagent: command\n", "ralphkit.yaml:2:", "`command: my-agent"),
    "no image": ("ralphkit.yaml", "gates: [a]\nsandbox: podman\n", "ralphkit.yaml:2:", "image: NAME"),
    "no such sandbox": ("ralphkit.yaml", "gates: [a]\nsandbox: jail\n", "ralphkit.yaml:2:", "auto, bwrap"),
    "memory": ("ralphkit.yaml", "gates: [a]\nsandbox: {memory: 4}\n", "ralphkit.yaml:2:", "512m or 4g"),
    "template syntax": ("PROMPT_build.md", "Hello\n{% if %}\n", "PROMPT_build.md:2:", "{% raw %}"),
    "template variable": ("PROMPT_build.md", "Hello\n\n{{ nope }}\n", "PROMPT_build.md:3:", "The variables are"),
    "template escape": ("PROMPT_plan.md", "{{ plan.__class__.mro() }}", "PROMPT_plan.md:1:", "unsafe"),
    "not UTF-8": ("specs/app.md", b"# App\n\ncaf\xe9\n", "specs/app.md:3:", "Save the file as UTF-8"),
    "merged lock": ("ralphkit.lock", "{\n<<<<<<< HEAD\n", "ralphkit.lock:2:", "git restore"),
    "no such action": ("ralphkit.yaml", "drift:\n  on_change: plan\n", "ralphkit.yaml:2:", "ignore, replan, stop"),
    "no such audit": ("ralphkit.yaml", "drift: {audit: 0}\n", "ralphkit.yaml:1:", "end, never, or a number"),
    "lock cut short": ("ralphkit.lock", '{\n"version": 1,', "ralphkit.lock:2:", "git restore"),
    "lock of another shape": ("ralphkit.lock", '{"version": 1, "sections": 3}', "ralphkit.lock:", "git restore"),
    "box without a title": ("fix_plan.md", PLAN + "- [ ]\n", "fix_plan.md:4:", "Say what to do"),
    "UTF-16 with no mark": ("specs/app.md", "# App".encode("utf-16-le"), "specs/app.md:1:", "Save the file as UTF-8"),
    "control character": ("ralphkit.yaml", "gates: [a]\nmodel: \x1b[0m\n", "ralphkit.yaml:2:", "control character"),
    "no variable": ("ralphkit.yaml", "gates: [a]\nsandbox: {env: [$HOME]}\n", "ralphkit.yaml:2:", "DEBUG=1"),
    "no script": ("ralphkit.yaml", "gates: [a]\nagent: replay\n", "ralphkit.yaml:2:", "Set `replay:`"),
    "newer lock": ("ralphkit.lock", '{"version": 99}', "ralphkit.lock:", "Upgrade"),
}


@pytest.mark.parametrize(("name", "content", "place", "remedy"), FAULTS.values(), ids=FAULTS)
def test_one_message_names_place_and_remedy_before_anything_happens(repo, name, content, place, remedy):
    repo.write({name: content})
    before = (repo.root / name).read_bytes(), repo.git("rev-parse", "HEAD")
    ran = repo.run("build", code=1)
    (message,) = ran.err.splitlines()
    assert message.startswith(f"error: {place}")
    assert remedy in message
    assert (ran.out, repo.prompts) == ("", [])
    assert ((repo.root / name).read_bytes(), repo.git("rev-parse", "HEAD")) == before


@pytest.mark.parametrize("command", ["plan", "build"])
def test_planning_needs_a_spec(repo, command):
    repo.git("rm", "-q", "specs/app.md", "fix_plan.md")
    repo.write({"specs/README.md": "# Specs", "specs/empty.md": "\n"})
    assert "specs/: there are no specs. Write" in repo.run(command, code=1).err
    assert repo.prompts == []


def test_outside_a_repository_it_offers_init(folder):
    assert "ralphkit init" in folder.run("build", code=1).err


@pytest.mark.parametrize(
    "flags", [["-n", "0"], ["--max-time", "30"], ["--max-cost", "-1"], ["--max-cost", "nan"], ["--pick", "best"]]
)
def test_a_mistyped_flag_is_a_usage_error(repo, flags):
    assert flags[0] in repo.run("build", *flags, code=2).err


def test_an_unknown_item_is_named(repo):
    assert "`r1` names no item. Did you mean `R1`?" in repo.run("build", "--item", "r1", code=1).err


def test_a_dry_run_names_an_unknown_agent_even_with_nothing_to_build(repo):
    repo.write({"fix_plan.md": "- [x] R1: One\n"})
    assert "Did you mean `command`?" in repo.run("build", "--dry-run", "--agent", "Command", code=1).err


REFUSALS = {
    "build --cluster local --record turns.yaml": (2, "do not go with --cluster"),
    "build --step -j 2": (2, "one change at a time"),
    "loop specs/app.md --task Count": (2, "and not both"),
    "loop --task ' '": (1, "this is empty"),
    "spec --check idea": (2, "take all specs"),
    "spec --from-code ../outside": (2, "one file or folder of this project"),
    "hint --item R2": (2, "or --clear"),
    "hint --item R1 Hurry": (1, "`ralphkit retry R1 TEXT` reopens it"),
    "hint --item R3 Hurry": (1, "Name one, such as R4"),
    f"hint --item R2 {'long' * 5000}": (1, "characters"),
    "retry R2": (1, "open already"),
    "revert R1": (1, "No commit on this branch has landed R1"),
    "signs add . ' '": (1, "has no text"),
}


@pytest.mark.parametrize("line", REFUSALS, ids=lambda line: line[:45])
def test_a_command_that_makes_no_sense_says_why_and_changes_nothing(repo, line):
    repo.commit({"fix_plan.md": "- [x] R1: One\n- [ ] R2: Two\n- [ ] R3: Three\n  - [ ] R4: Part\n"})
    head, (code, reason) = repo.git("rev-parse", "HEAD"), REFUSALS[line]
    assert reason in repo.run(*shlex.split(line), code=code).err
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain"), repo.prompts) == (head, "", [])


def test_settings_under_the_other_ending_are_not_passed_over(repo):
    repo.git("mv", "ralphkit.yaml", "ralphkit.yml")
    assert "Rename it to ralphkit.yaml" in repo.run("build", code=1).err


def test_a_huge_plan_is_refused_without_being_read(repo):
    with (repo.root / "fix_plan.md").open("wb") as plan:
        plan.truncate(200 * 1000**3)  # It takes no room on the disk, and would not fit into memory.
    assert "the limit is 2 MB" in repo.run("status", code=1).err


@pytest.mark.slow
@pytest.mark.parametrize("command", ["status", "build", "prompt", "review"])
def test_a_command_works_with_its_output_closed(repo, command):
    ran = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *RALPHKIT, command], cwd=repo.root, capture_output=True)
    assert (ran.returncode, b"Traceback" in ran.stderr) == (0, False)
    assert repo.landed() == (["R1"] if command == "build" else [])
