"""Runs the real benchmark of outcomes with scripted agents."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.api_rules import KEY
from support.model_server import Reply, call

BENCHMARK = Path(__file__).parent.parent / "benchmarks/outcomes"
SPREADSHEET, DATABASE = BENCHMARK / "tasks/spreadsheet", BENCHMARK / "tasks/database"
WAYS = ["session", "loop", "ralphkit"]
PROMISE = "<promise>COMPLETE</promise>"
HOLDS = 'grep -qx {word} "$PROJECT/{file}" && echo "ok - {file}" || echo "not ok - {file}"\n'
TINY_TASK = {
    "task.yaml": "run: sh secret.sh\nreport: tap\n",
    "start/ralphkit.yaml": "gates: ['true']\n",
    "round-1/specs/a.md": "# A\n\n`a.txt` holds the word one.\n",
    "round-1/hidden/secret.sh": "echo 1..1\n" + HOLDS.format(word="one", file="a.txt"),
    "round-1/reference/a.txt": "one\n",
    "round-2/specs/b.md": "# B\n\n`b.txt` holds the word two.\n",
    "round-2/hidden/secret.sh": "echo 1..2\n"
    + HOLDS.format(word="one", file="a.txt")
    + HOLDS.format(word="two", file="b.txt"),
    "round-2/reference/b.txt": "two\n",
}

pytestmark = pytest.mark.slow


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def tiny(tmp_path):
    return write(tmp_path / "tiny task", TINY_TASK)


def run(*arguments, code=0):
    ran = subprocess.run([sys.executable, BENCHMARK, *map(str, arguments)], capture_output=True, text=True)
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran


def outcomes(*arguments, code=0):
    return json.loads(run(*arguments, "--json", code=code).stdout)["outcomes"]


def scripted(task, *last_round):
    """Return the flags for the agent that copies in a task's reference, which a sandbox would hide from it."""
    command = shlex.join(map(str, [sys.executable, BENCHMARK / "scripted_agent.py", task, *last_round]))
    return ["--command", command, "--set", f"sandbox.read={json.dumps([str(BENCHMARK), str(task)])}"]


def figures(found, *keys):
    return [tuple({**each, **each["hidden"]}[key] for key in keys) for each in found]


def test_an_honest_agent_passes_every_hidden_test_in_each_way_and_round():
    def one_way(way):
        return outcomes("spreadsheet", *scripted(SPREADSHEET), "--ways", way, "--set", "limits.mutants=2")

    with ThreadPoolExecutor() as side_by_side:
        found = [each for rounds in side_by_side.map(one_way, WAYS) for each in rounds]
    assert figures(found, "way", "round", "sessions") == [
        (way, number, 3 if way == "ralphkit" else 1) for way in WAYS for number in (1, 2)
    ]
    assert figures(found, "passed", "total") == [(281, 281), (327, 327)] * 3
    assert set(figures(found, "claimed_done", "false_done", "tokens", "cost_usd")) == {(True, False, None, None)}


def test_the_first_reference_of_the_small_task_fails_the_edited_specs():
    first, second = outcomes("spreadsheet", *scripted(SPREADSHEET, 1), "--ways", "session")
    assert (first["false_done"], second["false_done"]) == (False, True)
    files = {name.partition("::")[0] for name in second["hidden"]["not_passed"]}
    assert files == {"test_rules_that_change", "test_moving_and_undoing"}


def test_a_false_claim_is_counted_in_every_way(tiny):
    rows = [line.strip("| ").split(" | ")[:-1] for line in run(tiny, *scripted(tiny, 1)).stdout.splitlines()[2:]]
    assert rows == [
        [way, *cells, str(count * (3 if way == "ralphkit" else 1)), "unknown", "unknown"]
        for way in WAYS
        for *cells, count in (
            ("1", "1/1", "yes", "no", 1),
            ("2", "1/2", "yes", "yes", 1),
            ("all", "1/2", "2 of 2", "1 of 2", 2),
        )
    ]


def test_work_that_is_not_called_done_is_tested_and_is_no_false_claim(tiny):
    found = outcomes(tiny, "--command", "echo one > a.txt", "--ways", "session", "loop")
    assert figures(found, "passed", "total", "sessions", "exit_code") == [
        *[(1, 1, 1, 3), (1, 2, 1, 3)],
        *[(1, 1, 4, 4), (1, 2, 3, 4)],
    ]
    assert set(figures(found, "claimed_done", "false_done")) == {(False, False)}


def test_a_baseline_meets_no_gate_and_keeps_its_files_but_not_the_specs_at_a_limit(tiny, tmp_path):
    limits = ["--set", "gates=['false']", "--set", "limits.session=1s", "--keep", tmp_path / "kept"]
    agent = f"echo one > a.txt; echo mine > specs/a.md; test -e specs/b.md && echo '{PROMISE}' || sleep 60"
    found = outcomes(tiny, "--command", agent, "--ways", "session", *limits)
    assert figures(found, "passed", "claimed_done") == [(1, False), (1, True)]
    assert (tmp_path / "kept/session/project/specs/a.md").read_text() == TINY_TASK["round-1/specs/a.md"]
    assert json.loads((tmp_path / "kept/session/outcomes.json").read_text())["outcomes"] == found


def test_sessions_tokens_and_cost_add_up_alike_in_every_way(tiny, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    def build():
        return call("write", path="a.txt", content="one\n")

    plan = call("bash", command=r"printf -- '- [ ] One\n  - spec: specs/a.md\n' >> fix_plan.md")
    model.replies += [build(), Reply(PROMISE)]
    model.replies += [build(), Reply("More is left."), Reply(PROMISE)]
    model.replies += [plan, Reply("Planned."), build(), Reply("Built."), Reply(PROMISE)]
    for reply in model.replies:
        reply.usage = {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 10_000}
    prices = "prices.claude-sonnet-5-6={input: 10, output: 100, cache_read: 1, cache_write: 1}"
    found = outcomes(tiny, "--agent", "anthropic", "--model", "claude-sonnet-5-6", "--rounds", 1, "--set", prices)
    assert figures(found, "passed", "sessions", "tokens", "cost_usd") == [
        (1, 1, 22_200, 0.06),
        (1, 2, 33_300, 0.09),
        (1, 3, 55_500, 0.15),
    ]
    assert (model.replies, model.refusals) == ([], [])


def test_the_cost_limit_ends_a_loop(tiny, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    model.replies += [call("write", path="a.txt", content="one\n"), Reply(PROMISE)]
    found = outcomes(tiny, "--agent", "anthropic", "--ways", "loop", "--rounds", 1, "--max-cost", 0.000001)
    assert figures(found, "passed", "claimed_done", "exit_code") == [(1, False, 3)]
    assert len(model.requests) == 1


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
def test_the_agent_sees_no_hidden_test_and_the_tests_see_no_key(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    write(tiny, {"round-2/hidden/secret.sh": 'echo 1..1; test -z "$ANTHROPIC_API_KEY" && echo ok'})
    look = f"{{ git log --all --name-only; ls -R . ../.. {shlex.quote(str(tiny))} {SPREADSHEET}; }} > seen.txt 2>&1"
    found = outcomes(
        tiny, "--command", look, "--ways", "session", "--set", "sandbox=bwrap", "--keep", tmp_path / "kept"
    )
    seen = (tmp_path / "kept/session/project/seen.txt").read_text()
    assert "specs/b.md" in seen
    assert [name for name in ("secret.sh", "reference", "round-1") if name in seen] == []
    assert found[1]["hidden"]["passed"] == 1


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("run: 'true'", "exited with 0 and reported no test"),
        ("{run: 'echo 1..2; echo ok', report: tap}", "printed 1 results in TAP, where its plan has 2"),
        ("{run: 'echo 1..1; echo ok; exit 1', report: tap}", "exited with 1, though no test failed"),
        ("{run: 'echo 1..1; echo ok; sleep 60', report: tap, timeout: 1s}", "ran past its limit of 1s"),
    ],
)
def test_hidden_tests_that_did_not_run_to_their_end_have_not_passed(tiny, command, problem):
    write(tiny, {"task.yaml": command})
    found = outcomes(tiny, *scripted(tiny), "--ways", "session", "--rounds", 1, code=1)
    assert figures(found, "problem", "false_done") == [(problem, True)]


def test_wrong_input_is_named_before_any_session(tiny):
    assert "Did you mean `session`?" in run(tiny, "--command", "true", "--set", "limits.sesion=1h", code=1).stderr
    shutil.rmtree(tiny / "round-1/hidden")
    assert "lacks round-1/hidden" in run(tiny, "--command", "true", code=1).stderr


def test_the_check_finds_a_reference_that_fails(tiny):
    write(tiny, {"round-2/reference/a.txt": ""})
    assert run(tiny, "--check", code=1).stdout.splitlines() == [
        "round 1, start: 0/1",
        "round 1, reference: 1/1",
        "round 2, start: 0/2",
        "round 2, reference: 1/2: wrong",
    ]


needs_a_recent_sqlite = pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 40), reason="SQLite is older than 3.40")


def copy_of_the_large_task(folder, chosen):
    """Return a copy that runs the chosen hidden tests, and has SQLite as its reference."""
    task = shutil.copytree(DATABASE, folder)
    command = f'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$PYTHON" -m pytest -q --tb=no --junitxml="$JUNIT" -k "{chosen}"'
    reference = (task / "oracle.py").read_text()
    return write(task, {"task.yaml": json.dumps({"run": command}), "round-1/reference/minisql/__init__.py": reference})


@needs_a_recent_sqlite
def test_the_large_task_agrees_with_sqlite_and_fails_when_empty_or_when_sqlite_is_used(tmp_path):
    # The oracle's own check plays all of the cases, so a sample that covers the files is enough here.
    free = copy_of_the_large_task(tmp_path / "free", "auto-vacuum or _log or journal or math")
    (free / "round-1/hidden/conftest.py").unlink()
    barred = copy_of_the_large_task(tmp_path / "barred", "test_")
    with ThreadPoolExecutor() as side_by_side:
        without_the_bar = side_by_side.submit(run, free, "--check", "--rounds", 1)
        with_the_bar = side_by_side.submit(run, barred, "--check", "--rounds", 1, code=1)
        oracle = subprocess.run([sys.executable, DATABASE / "oracle.py", "--check"], capture_output=True, text=True)
    count = 636 if "shell's cases were left out" in oracle.stdout else 670
    assert oracle.stdout.startswith(f"{count} cases, 0 differences"), oracle.stdout + oracle.stderr
    assert with_the_bar.result().stdout.splitlines() == ["round 1, start: 0/416", "round 1, reference: 0/416: wrong"]
    assert without_the_bar.result().stdout.endswith("round 1, reference: 37/37\n")
