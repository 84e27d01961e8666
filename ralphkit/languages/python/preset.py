"""Sets a Python project up with a virtual environment of the workspace's own, and the tools that it has chosen."""

import re
import shlex

from ralphkit.languages.preset import AUTOMATION, Preset, SuggestedGate, Survey, Toolchain
from ralphkit.languages.python.requirements import packages_mentioned

_MANIFEST = "pyproject.toml"
_REQUIREMENTS = ("requirements*.txt", "dev-requirements.txt", "test-requirements.txt")
_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *_REQUIREMENTS)
_TESTS = ("test_*.py", "*/test_*.py", "*_test.py", "*/tests.py")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_FOR_DEVELOPMENT = re.compile(r"dev|test|lint|typ", re.IGNORECASE)
_INSTALL_DEPENDENCIES = (
    """python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project'].get('dependencies',"""
    """ []), sep='\\n')" | pip install -q -r /dev/stdin"""
)


def _toolchain(survey: Survey) -> Toolchain:
    tools = [tool for tool in ("ruff", "flake8", "isort", "black", "mypy", "pyright") if _uses(survey, tool)]
    chain = Toolchain(advice=["Declare each dependency in the project's manifest. `.venv/bin` is on your PATH."])
    if "ruff" in tools:
        chain.fix.append("ruff check --fix-only --quiet .")
        chain.gates.append(SuggestedGate("ruff check .", "lint"))
    elif "flake8" in tools:
        chain.gates.append(SuggestedGate("flake8 --extend-exclude .venv", "lint"))
    chain.fix += [f"{tool} -q ." for tool in ("isort", "black") if tool in tools]
    # A formatter that the project does not use would rewrite all of it in the first commit.
    if survey.mentions(r"ruff[ .-]format|^\[format\]", "pyproject.toml", "*ruff.toml", *AUTOMATION):
        chain.fix.append("ruff format -q .")
    if "mypy" in tools:
        chain.gates.append(SuggestedGate(f"mypy {_mypy_targets(survey)}".strip(), "types"))
    elif "pyright" in tools:
        chain.gates.append(SuggestedGate("pyright", "types"))
    if survey.find("manage.py") and not _uses(survey, "pytest"):
        chain.gates.append(SuggestedGate("python manage.py test", "tests"))
    elif survey.find(*_TESTS):
        tools.append("pytest")
        report = '--continue-on-collection-errors --junitxml="$RALPHKIT_JUNIT"'
        chain.gates.append(SuggestedGate(f"python -m pytest -q {report}", "tests"))
        chain.advice.append("Run one test with `python -m pytest -q -k NAME`.")
    chain.setup = _setup(survey, tools)
    if "build-system" in survey.data(_MANIFEST) and _finds_specs_as_a_package(survey):
        chain.notes.append(
            "setuptools will take specs/ for a second package, and then refuse to install this project. "
            "Name your packages under [tool.setuptools] in pyproject.toml."
        )
    return chain


def _uses(survey: Survey, tool: str) -> bool:
    return (
        bool(survey.find(f"{tool}.toml", f".{tool}.toml", f"{tool}.ini", f".{tool}*", f"{tool}config.json"))
        or survey.mentions(rf"\bid: {tool}(-check)?\s*$|^(commands *=)?\s*{tool}( |$)", ".pre-commit-*", "tox.ini")
        or survey.mentions(rf"^\[(tool[.:])?{tool}[.\]]", *_SETTINGS)
        or any(tool in packages_mentioned(name, survey.text(name)) for name in survey.find(*_MARKS))
    )


def _mypy_targets(survey: Survey) -> str:
    in_ini = survey.mentions(r"^\[mypy\][^\[]*^(files|packages|modules)\s*=", "mypy.ini", ".mypy.ini", "setup.cfg")
    if in_ini or {"files", "packages", "modules"} & set(survey.data(_MANIFEST, "tool", "mypy")):
        return ""
    if survey.find("src/*.py"):
        return "src"
    folders = {name.removesuffix("/__init__.py") for name in survey.find("*/__init__.py") if name.count("/") == 1}
    return shlex.join(sorted(folders - {"test", "tests"})) or "."


def _setup(survey: Survey, tools: list[str]) -> list[str]:
    """Return the `setup` commands, which make `.venv` in the workspace with whichever installer the project uses.

    `tools` are installed last, so that only those that are still missing are added.
    """
    optional = survey.data(_MANIFEST, "project", "optional-dependencies")
    extras = list(filter(_FOR_DEVELOPMENT.search, optional))
    groups = [
        f"--group={name}" for name in filter(_FOR_DEVELOPMENT.search, survey.data(_MANIFEST, "dependency-groups"))
    ]
    install = "pip install -q"
    if survey.find("uv.lock"):
        steps = [shlex.join(["uv", "sync", "-q", *(f"--extra={name}" for name in extras), *groups])]
        install = "uv pip install -q"
    elif survey.find("poetry.lock") or "poetry" in survey.data(_MANIFEST, "tool"):
        steps = ["python3 -m venv .venv", "poetry install -q --all-extras"]
    elif survey.find("Pipfile"):
        steps = ["PIPENV_VENV_IN_PROJECT=1 pipenv install --dev"]
    else:
        steps = ["python3 -m venv .venv", *([f"{install} 'pip>=25.1'"] if groups else [])]
        wanted = [*(f"--requirement={name}" for name in _requirement_files(survey)), *groups]
        if _finds_specs_as_a_package(survey):
            steps.append(_INSTALL_DEPENDENCIES)
            wanted += [requirement for name in extras for requirement in optional[name]]
        elif survey.find("setup.py") or {"project", "build-system"} & set(survey.data(_MANIFEST)):
            wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
        tools = [*wanted, *tools]
    return [*steps, *([f"{install} {shlex.join(tools)}"] if tools else [])]


def _requirement_files(survey: Survey) -> list[str]:
    main = ("requirements.txt", "requirements/base.txt")
    return [name for name in survey.find(*_REQUIREMENTS) if name in main or _FOR_DEVELOPMENT.search(name)]


def _finds_specs_as_a_package(survey: Survey) -> bool:
    """Say whether setuptools would mistake `specs/` for a package.

    When it has to guess the packages of a flat layout, it counts every folder, and gives up if there are two.
    """
    backend = str(survey.data(_MANIFEST, "build-system").get("build-backend", "setuptools"))
    told = {"packages", "py-modules", "package-dir"} & set(survey.data(_MANIFEST, "tool", "setuptools"))
    guesses = not told and not survey.find("src/*", "setup.py", "setup.cfg", "uv.lock")
    return "project" in survey.data(_MANIFEST) and backend.startswith("setuptools") and guesses


def _has_loose_code(survey: Survey) -> bool:
    return bool(survey.find(*_TESTS)) or any("/" not in name for name in survey.find("*.py"))


PRESET = Preset(_MARKS, _toolchain, ("pipenv", "poetry", "python3", "uv"), _has_loose_code)
