"""Reads the hooks of pre-commit as the commands that they stand for, in the versions that the project has pinned."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ralphkit.commands.init.automation.script import Script
from ralphkit.errors import InputError
from ralphkit.languages.survey import Survey, strings

CONFIG = ".pre-commit-config.yaml"
# The hook of mypy is left out: it checks without the project's dependencies, and so finds other faults.
_PYTHON_HOOKS = {
    "ruff": "ruff check --force-exclude",
    "ruff-check": "ruff check --force-exclude",
    "ruff-format": "ruff format --force-exclude",
    "black": "black",
    "isort": "isort",
    "flake8": "flake8",
}
_MOST_PATHS = 12


def hook_scripts(survey: Survey, _: Sequence[str]) -> Iterator[Script]:
    with suppress(InputError, re.error):
        config = survey.data(CONFIG)
        for repo in _tables(config.get("repos")):
            for hook in _tables(repo.get("hooks")):
                if strings(hook.get("stages")) != ["manual"]:
                    yield Script(_shell_of(survey, config, repo, hook), job=f"pre-commit {hook.get('id')}")


def _shell_of(survey: Survey, config: dict[str, Any], repo: dict[str, Any], hook: dict[str, Any]) -> str:
    options = shlex.join(strings(hook.get("args")))
    if repo.get("repo") == "local":
        return f"{hook.get('entry')} {options} {'' if hook.get('pass_filenames') == 'false' else '$FILES'}"
    if not ((command := _PYTHON_HOOKS.get(str(hook.get("id")))) and (paths := _paths(survey, config, hook))):
        return ""
    # A revision that is frozen to a commit has its version in a comment.
    revision = str(repo.get("rev"))
    frozen = re.search(rf"{re.escape(revision)}['\"]? +# frozen: (\S+)", survey.text(CONFIG))
    version = re.fullmatch(r"v?(\d+\.[\w.]+)", frozen[1] if frozen else revision)
    wanted = [
        command.split()[0] + (f"=={version[1]}" if version else ""),
        *strings(hook.get("additional_dependencies")),
    ]
    return f"pip install {shlex.join(wanted)}; {command} {options} {shlex.join(paths)}"


def _paths(survey: Survey, *filters: dict[str, Any]) -> list[str]:
    """Return the fewest folders and files that cover just the code which a hook checks, or none if that takes many."""

    def is_seen(file: str) -> bool:
        return all(
            re.search(str(it.get("files", "")), file) and not re.search(str(it.get("exclude", "^$")), file)
            for it in filters
        )

    def outwards_in(file: str) -> list[str]:
        parts = file.split("/")
        return [".", *("/".join(parts[: stop + 1]) for stop in range(len(parts)))]

    files = survey.find("*.py")
    mixed = {path for file in files if not is_seen(file) for path in outwards_in(file)}
    paths = {next(path for path in outwards_in(file) if path not in mixed) for file in files if is_seen(file)}
    return sorted(paths) if len(paths) <= _MOST_PATHS else []


def _tables(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
