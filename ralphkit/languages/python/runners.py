"""Chooses among pytest, unittest and Django's runner, and makes each report every test."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from ralphkit.languages.preset import SuggestedGate, with_flags
from ralphkit.languages.python.checks import is_required
from ralphkit.languages.survey import AutomationStep, Survey

TEST_FILES = ("test_*.py", "*/test_*.py", "*_test.py", "*/tests.py", "tests.py", "test.py")
_PYTEST = r"py\.?test"
_PYTEST_REPORT = '--continue-on-collection-errors --junitxml="$RALPHKIT_JUNIT"'
_REPORTER = '"$RALPHKIT_REPORTERS/unittests.py"'
_UNITTEST = r"unittest|django(-admin)? test|(python[\d.]* )?\S*(manage\.py test|run_?tests\.py)"
# Of the project's own flags, these choose tests or make them work. The others measure, print or stop early.
_PYTEST_OPTIONS = "-[mkcpo]|--(ds|dc|ignore|ignore-glob|deselect|import-mode|rootdir|doctest-glob|asyncio-mode)"
_TAKES_A_PATH = re.compile(rf"{_PYTEST_OPTIONS}|--(cov|cov-config|cov-report|basetemp|junit-?xml)")
_PLUGINS = {"pytest-cov": "--cov", "pytest-xdist": r"-n ?\w*|--numprocesses", "pytest-timeout": "--timeout"}
_NEEDED_VARIABLE = re.compile(r"DJANGO_\w+|\w*SETTINGS\w*|\w+_ENV|SECRET_KEY|PYTHONPATH|TZ")
_MODULES_OF_FILES = r"$(printf '%s\n' {files} | sed 's/\.py$//; s#/#.#g')"


@dataclass(frozen=True)
class Tests:
    gate: SuggestedGate
    # This is how an agent runs one test.
    advice: str
    # This is the step that the gate was learned from.
    step: AutomationStep | None
    needs_pytest: bool = False


def tests_of(survey: Survey, ignored: list[str] | None = None) -> Tests | None:
    """Return the gate for the project's tests, outside the `ignored` folders, or None if it has none."""
    step = next(iter(survey.runs(_PYTEST) or survey.runs(_UNITTEST) or list(_pytest_in_a_folder(survey))), None)
    if (
        not step
        and survey.find("manage.py")
        and not is_required(survey, "pytest-django")
        and not is_required(survey, "pytest")
    ):
        step = AutomationStep(("python", "manage.py", "test"))
    if step and not re.match(_PYTEST, step.text):
        return _with_unittest(step)
    if not any(not name.startswith(tuple(f"{each}/" for each in ignored or ())) for name in survey.find(*TEST_FILES)):
        return None
    options = step.options(_PYTEST_OPTIONS, "--doctest-modules") if step else []
    paths = _paths_of(step, survey) if step else []
    # pytest does not look for these names by itself.
    if not (paths or survey.find(*TEST_FILES[:3]) or survey.mentions("python_files", "*.toml", "*.ini", "*.cfg")):
        options += ["-o", "python_files=test_*.py test.py tests.py"]
    pytest = _variables(step) + shlex.join(["python", "-m", "pytest", "-q", *options])
    everything = shlex.join([*paths, *(f"--ignore={each}" for each in ignored or ())])
    # A few files would not reach the coverage that the whole suite has to.
    only = f"{pytest}{' --no-cov' * ('pytest-cov' in plugins_of(survey))} {_PYTEST_REPORT} {{files}}"
    gate = SuggestedGate(f"{pytest} {_PYTEST_REPORT} {everything}".strip(), only=only)
    return Tests(gate, f"{pytest} -k NAME", step, needs_pytest=True)


def plugins_of(survey: Survey) -> list[str]:
    """Return the packages without which pytest would refuse the flags in the project's settings."""
    texts = (survey.text(name) for name in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"))
    flags = " ".join(
        re.findall(r"(?m)^addopts\b.*(?:\n[ \t\"'-].*)*", re.sub(r"(?m)^\s*[#;].*\n", "", "\n".join(texts)))
    )
    return [name for name, flag in _PLUGINS.items() if re.search(rf"""[\s"'=]({flag})\b""", flags)]


def reporting(command: str, _: Survey) -> SuggestedGate | None:
    if re.search(r"-m (unittest|django)\b|manage\.py test|run_?tests\.py", command):
        run = with_flags(re.sub(r"^(?=\S+\.py )", "python ", command), r"python[\d.]*", _REPORTER)
    else:
        run = with_flags(command, _PYTEST, _PYTEST_REPORT)
    return SuggestedGate(run) if run else None


def _pytest_in_a_folder(survey: Survey) -> Iterator[AutomationStep]:
    """Yield each step such as `cd tests && pytest` as it would be at the root."""
    for step in survey.steps:
        if re.fullmatch(_PYTEST, step.words[0]) and re.fullmatch(r"test(s|ing)?", step.folder):
            inside = survey.inside(step.folder)
            paths = [f"{step.folder}/{word}" for word in _paths_of(step, inside)] or [step.folder]
            yield replace(step, words=("pytest", *step.options(_PYTEST_OPTIONS), *paths), folder="")


def _paths_of(step: AutomationStep, survey: Survey) -> list[str]:
    return [word for before, word in pairwise(step.words) if survey.has(word) and not _TAKES_A_PATH.fullmatch(before)]


def _with_unittest(step: AutomationStep) -> Tests:
    words = [word for word in step.words if "$" not in word and not re.fullmatch(r"python[\d.]*|-f|--failfast", word)]
    program = [words[0]] if words[0].endswith(".py") else ["-m", words[0].removesuffix("-admin")]
    python, call = f"{_variables(step)}python", shlex.join([*program, *words[1:]])
    if words[0] == "unittest":
        some = "-m unittest {files}"
    else:
        some = shlex.join([*program, *words[1:2], *step.options("--settings|--pythonpath")]) + f" {_MODULES_OF_FILES}"
    # A project's own script may take no names of tests.
    only = f"{python} {_REPORTER} {some}" if words[0] == "unittest" or words[1:2] == ["test"] else None
    return Tests(
        SuggestedGate(f"{python} {_REPORTER} {call}", only=only), f"{python} {call}{' -k NAME' * bool(only)}", step
    )


def _variables(step: AutomationStep | None) -> str:
    needed = {name: it for name, it in (step.env if step else {}).items() if _NEEDED_VARIABLE.fullmatch(name)}
    return "".join(f"{name}={shlex.quote(value)} " for name, value in needed.items() if "$" not in value)
