"""Chooses the linter, the formatters and the type checker that a Python project is held to."""

import shlex
from dataclasses import dataclass, field

from ralphkit.languages.preset import SuggestedGate
from ralphkit.languages.python.requirements import MANIFESTS, packages_mentioned
from ralphkit.languages.survey import AutomationStep, Survey

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_CALLS = {"ruff": r"ruff (?!format|--version|version)\S+", "ruff format": "ruff format"}
# These flags make a tool mend or only compare, or print for a CI service.
_MODE = r"--(fix|check|check-only|diff|show-fixes|exit-non-zero-on-fix|output-format=.*|color|colou?r=.*)|-c|-q|--quiet"


@dataclass
class Checks:
    fix: list[str] = field(default_factory=list)
    gates: list[SuggestedGate] = field(default_factory=list)
    # Each tool that they run has the step that it was learned from, if there is one.
    tools: dict[str, AutomationStep | None] = field(default_factory=dict)


def checks_of(survey: Survey) -> Checks:
    checks = Checks()

    def command_of(tool: str, default: str) -> str | None:
        """Return the project's own command for a tool, and note that it is needed. It is None for an unused tool."""
        steps = survey.runs(_CALLS.get(tool, rf"{tool}(?! --version)"))
        if not steps and (survey.has_ci or not _is_configured(survey, tool)):
            return None
        checks.tools.setdefault(tool.split()[0], steps[0] if steps else None)
        return next(filter(None, (step.command(without=_MODE) for step in steps)), default)

    if ruff := command_of("ruff", "ruff check ."):
        checks.fix.append(f"{ruff} --fix-only --quiet")
        fixes_anyway = survey.mentions(r"^fix *= *true", "pyproject.toml", "*ruff.toml")
        checks.gates.append(SuggestedGate(ruff + " --no-fix" * fixes_anyway, "lint"))
    elif flake8 := command_of("flake8", "flake8 ."):
        checks.gates.append(SuggestedGate(_outside_hidden_folders(flake8, survey), "lint"))
    for tool in ("isort", "black", "ruff format"):
        checks.fix += [f"{command} -q" for command in filter(None, [command_of(tool, f"{tool} .")])]
    if types := command_of("mypy", f"mypy {_mypy_targets(survey)}".strip()) or command_of("pyright", "pyright"):
        checks.gates.append(SuggestedGate(types, "types"))
    return checks


def _is_configured(survey: Survey, tool: str) -> bool:
    # A formatter that the project does not use would rewrite each file that an item touches.
    if tool == "ruff format":
        return survey.mentions(r"ruff[ .-]format|^\[format\]", "pyproject.toml", "*ruff.toml")
    return (
        bool(survey.find(f"{tool}.toml", f".{tool}.toml", f"{tool}.ini", f".{tool}*", f"{tool}config.json"))
        or survey.mentions(rf"^\[(tool[.:])?{tool}[.\]]", *_SETTINGS)
        or is_required(survey, tool)
    )


def is_required(survey: Survey, package: str) -> bool:
    return any(package in packages_mentioned(name, survey.text(name)) for name in survey.find(*MANIFESTS))


def _outside_hidden_folders(flake8: str, survey: Survey) -> str:
    """Keep flake8 out of `.venv`. A flag for that would replace the project's own list of what to leave out."""
    words = flake8.split(" ")
    if "." not in words and any(map(survey.has, words[1:])):
        return flake8
    globs = {"*/" if "/" in name else "*.py" for name in survey.find("*.py") if not name.startswith(".")}
    return " ".join([*(word for word in words if word != "."), *sorted(globs)])


def _mypy_targets(survey: Survey) -> str:
    in_ini = survey.mentions(r"^\[mypy\][^\[]*^(files|packages|modules)\s*=", "mypy.ini", ".mypy.ini", "setup.cfg")
    if in_ini or {"files", "packages", "modules"} & set(survey.data("pyproject.toml", "tool", "mypy")):
        return ""
    if survey.find("src/*.py"):
        return "src"
    folders = {name.removesuffix("/__init__.py") for name in survey.find("*/__init__.py") if name.count("/") == 1}
    return shlex.join(sorted(folders - {"test", "tests"})) or "."
