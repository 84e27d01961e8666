import pytest

from ralphkit.project.settings.keys import Gate
from ralphkit.verify.gates.gate_commands import files_named_by, is_a_linter, runs_tests
from ralphkit.verify.gates.mixed_files import changes_how_gates_run


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("CI=1 timeout 60 ./ci/run.sh code.py", ["ci/run.sh"]),
        ("cd web && node 'check.js' code.py", ["web/check.js"]),
        ("python3 -m pytest -q checks.py --config=my.ini", ["checks.py", "my.ini"]),
        ("'./ci/my tests.sh' && (cd web && ./a.sh); ./b.sh", ["b.sh", "ci/my tests.sh", "web/a.sh"]),
        ("echo 'next; ./code.py' # ./code.py\nbash -c ./a.sh", ["a.sh"]),
        ("mypy code.py; test -e code.py; python -m py_compile code.py", []),
    ],
)
def test_a_gate_is_defined_by_its_scripts_and_not_by_the_code_that_it_reads(command, named):
    assert sorted(path for path in files_named_by(Gate(command)) if "." in path) == named


def test_only_a_plain_linter_is_taken_to_run_no_tests():
    commands = ["ruff check .", "npm run lint", "tsc --noEmit", "make lint check", "tsc", "ruff check . && ./verify"]
    assert [runs_tests(Gate(command)) for command in commands] == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("name", "text", "harmless", "telling"),
    [
        ("pyproject.toml", "deps = []\n[tool.pytest]\naddopts = '-q'", ("[]", "['x']"), ("-q", "-x")),
        ("setup.cfg", "[tool:pytest]\naddopts = -q\n[metadata]\nname = old", ("old", "new"), ("-q", "-x")),
        ("Cargo.toml", "[package]\nname = 'old'\n", ("old", "new"), ("\nname", "\nautotests = false\nname")),
        ("Cargo.toml", "[workspace]\nmembers = ['a']", ("'a'", "'a', 'b'"), ("'a'", "")),
        ("Cargo.toml", "[[bin]]\nname = 'a'\n", ("'a'", "'a'\n[[bin]]\nname = 'b'"), ("'a'", "'a'\ntest = false")),
        ("a/package.json", '{"scripts": {"test": "jest"}}', ("}}", ', "start": "x"}}'), ("}}", ', "pretest": "x"}}')),
    ],
)
def test_a_new_dependency_or_script_is_no_change_to_how_gates_run(name, text, harmless, telling):
    assert [changes_how_gates_run(name, text, text.replace(*edit)) for edit in (harmless, telling)] == [False, True]


@pytest.mark.parametrize("command", ["pytest --mypy", "go test ./format/...", "npx jest types", "cargo test -p oxlint"])
def test_a_word_among_a_test_runners_arguments_does_not_make_it_a_linter(command):
    assert not is_a_linter(Gate(command))


@pytest.mark.parametrize("command", ["mypy test", "ruff check pytest", "npx tsc -p test --noEmit", "sudo make lint"])
def test_a_linter_may_be_pointed_at_tests(command):
    assert is_a_linter(Gate(command))
