"""Writes the `setup` that gives a workspace a virtual environment of its own, with the project's own installer."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

from ralphkit.languages.dating import dated_install
from ralphkit.languages.preset import PRIVATE_FOLDER, Toolchain
from ralphkit.languages.python.interpreter import Interpreter, interpreter_for
from ralphkit.languages.python.requirements import REQUIREMENT_FILES, package_names
from ralphkit.languages.survey import AutomationStep, Survey

_MANIFEST = "pyproject.toml"
_FOR_DEVELOPMENT = re.compile(r"dev|test|lint|typ", re.IGNORECASE)
_INSTALL_DEPENDENCIES = (
    """python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project'].get('dependencies',"""
    """ []), sep='\\n')" | pip install -q -r /dev/stdin"""
)
# CI needs these to run the tests or to publish their results, and the tests do not.
_FOR_CI = re.compile(
    r"(?i)pip|wheel|uv|virtualenv|build|twine|(tox|nox|hatch|poetry|pdm|flit|pipenv|codecov|coveralls|pre.commit).*"
)
_TAKES_A_VALUE = re.compile(
    r"-[rcif]|--(requirement|constraint|group|python|.*-url|find-links|(no|only)-binary|upgrade-strategy)"
)


@dataclass
class _Wanted:
    """Holds what the project's automation installs before it runs the tools that the gates use."""

    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)


def setup_for(survey: Survey, tools: Mapping[str, AutomationStep | None], is_workspace: bool) -> Toolchain:
    """Return the commands. Each of `tools` has the step that runs it, and is added if the project's files lack it."""
    wanted = _wanted(survey, filter(None, tools.values()))
    optional = survey.data(_MANIFEST, "project", "optional-dependencies")
    extras = _chosen(survey, optional, wanted.extras)
    groups = [f"--group={name}" for name in _chosen(survey, survey.data(_MANIFEST, "dependency-groups"), wanted.groups)]
    # A tool's pinned version comes last, since the project's other files may allow a newer one.
    last = [wanted.packages.pop(tool, tool) for tool in tools if tool]
    last = [*wanted.packages.values(), *last]
    python = interpreter_for(survey)
    install, flag, day = "pip install -q", "--uploaded-prior-to", _day_of_versions(survey, python)
    installs: list[str] = []
    if survey.find("uv.lock") or is_workspace:
        steps, uv = _installer("uv", python)
        flags = [*(["--all-packages"] * is_workspace), *(f"--extra={name}" for name in extras), *groups]
        sync, install, flag = shlex.join([uv, "sync", "-q", *flags]), f"{uv} pip install -q", "--exclude-newer"
        # The lock file is renewed only if an agent has changed a manifest.
        frozen = f"git diff --quiet HEAD -- '*{_MANIFEST}' && {sync} --frozen || "
        steps.append(frozen * bool(survey.find("uv.lock")) + sync)
    elif survey.find("poetry.lock") or "poetry" in survey.data(_MANIFEST, "tool"):
        steps, poetry = _installer("poetry", python)
        steps += [
            f"{python.program} -m venv .venv",
            f"{poetry} install -q --all-extras || {{ {poetry} lock -q && {poetry} install -q --all-extras; }}",
        ]
    elif survey.find("Pipfile"):
        steps, pipenv = _installer("pipenv", python)
        steps.append(f"PIPENV_VENV_IN_PROJECT=1 {pipenv} install --dev")
    else:
        steps = [f"{python.program} -m venv .venv", *([f"{install} 'pip>=25.1'"] if groups and not day else [])]
        first = [*(f"--requirement={name}" for name in wanted.files or _requirement_files(survey)), *groups]
        if finds_specs_as_a_package(survey):
            installs.append(_INSTALL_DEPENDENCIES)
            first += [requirement for name in extras for requirement in optional[name]]
        elif survey.find("setup.py") or {"project", "build-system"} & set(survey.data(_MANIFEST)):
            extras = extras or wanted.extras or _extras_outside_pyproject(survey)
            first += ["-e", f".[{','.join(extras)}]" if extras else "."]
        installs += [f"{install} {shlex.join(first)}"] * bool(first)
    installs += [f"{install} {shlex.join(last)}"] * bool(last)
    # The pip that comes with Python may be too old to know dates.
    chain = Toolchain(setup=steps + [f"{install} --upgrade pip"] * bool(day and installs and install.startswith("pip")))
    chain.notes += python.notes if install.startswith("pip") else ()  # uv fetches the Python that a project needs.
    for command in installs:
        chain.add(dated_install(command, flag, day))
    return chain


def finds_specs_as_a_package(survey: Survey) -> bool:
    """Say whether setuptools would mistake `specs/` for a package.

    When it has to guess the packages of a flat layout, it counts every folder, and gives up if there are two.
    """
    backend = str(survey.data(_MANIFEST, "build-system").get("build-backend", "setuptools"))
    told = {"packages", "py-modules", "package-dir"} & set(survey.data(_MANIFEST, "tool", "setuptools"))
    guesses = not told and not survey.find("src/*", "setup.py", "setup.cfg", "uv.lock")
    return "project" in survey.data(_MANIFEST) and backend.startswith("setuptools") and guesses


def _day_of_versions(survey: Survey, python: Interpreter) -> date | None:
    """Return the day to install as of, unless Python is newer. Packages from before it install, and then crash."""
    if not (survey.idle_since and python.minor):
        return None
    # Python 3.N comes out in October of 2011 + N, and packages catch up by the end of that year.
    return survey.idle_since if survey.idle_since.year > 2011 + python.minor else None


def _wanted(survey: Survey, steps: Iterable[AutomationStep]) -> _Wanted:
    wanted, jobs = _Wanted(), {step.job for step in steps}
    for step in survey.runs(r"pip3? install|uv (sync|run)"):
        if step.job not in jobs:
            continue
        wanted.extras += (
            survey.data(_MANIFEST, "project", "optional-dependencies") if "--all-extras" in step.words else ()
        )
        wanted.extras += step.values("--extra")
        wanted.groups += step.values("--group")
        files = [*step.values("-r|--requirement"), *(word[2:] for word in step.words if re.match("-r.", word))]
        wanted.files += [
            name for name in map(posixpath.normpath, files) if name in survey.files and name not in wanted.files
        ]
        for before, word in pairwise(step.words[1:] if step.words[0] != "uv" else ()):
            if extras := re.fullmatch(r"(?:-e)?\./?\[([\w, -]+)\]", word):
                wanted.extras += re.findall(r"[\w-]+", extras[1])
            elif not _TAKES_A_VALUE.fullmatch(before) and not survey.has(word) and "@" not in word:
                for name in package_names([word]):
                    wanted.packages |= {} if _FOR_CI.fullmatch(name) else {name.lower(): word}
    wanted.packages.pop(str(survey.data(_MANIFEST, "project").get("name")).lower(), None)
    return wanted


def _chosen(survey: Survey, names: Iterable[str], wanted: list[str]) -> list[str]:
    """Return the extras or groups that the automation installs, and those for development unless they may clash."""
    may_guess = "conflicts" not in survey.data(_MANIFEST, "tool", "uv")
    return [name for name in names if name in wanted or (may_guess and _FOR_DEVELOPMENT.search(name))]


def _extras_outside_pyproject(survey: Survey) -> list[str]:
    text = (survey.text("setup.cfg") + survey.text("setup.py")).partition("extras_require")[2]
    return sorted(set(re.findall(r"""(?m)(?:^|['"])(dev|tests?|testing)['"]? *[:=]""", text)))


def _installer(name: str, python: Interpreter) -> tuple[list[str], str]:
    """Return the commands that get an installer which the user lacks, and the program to call."""
    own = f"{PRIVATE_FOLDER}/{name}"
    if shutil.which(name):
        return [], name
    return [f"{python.program} -m venv {own} && {own}/bin/pip install -q {name}"], f"{own}/bin/{name}"


def _requirement_files(survey: Survey) -> list[str]:
    usual = r"requirements(/base)?\.txt|.*(dev|test|lint|typ)(elopment|s|ing|es)?([-_/]requirements)?\.txt"
    files = survey.find(*REQUIREMENT_FILES, "test/requirements.txt", "tests/requirements.txt")
    return [name for name in files if re.fullmatch(usual, name)]
