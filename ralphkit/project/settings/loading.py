"""Reads and checks ralphkit.yaml."""

import os
import re
import shlex
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ralphkit.errors import InputError, suggest
from ralphkit.events import EVENT_NAMES, STABLE_EVENTS
from ralphkit.project.layout import find_plan, find_specs, plan_named
from ralphkit.project.plan.formats import format_of
from ralphkit.project.settings import mcp
from ralphkit.project.settings.bounds import PLAN_VARIABLE
from ralphkit.project.settings.keys import THE_AGENT, Service, Settings
from ralphkit.project.typed_yaml import line_of, load_typed
from ralphkit.system.git.subfolder import PROJECT_MARK
from ralphkit.system.project_files import ProjectFiles

SETTINGS_FILE = PROJECT_MARK


def load_settings(root: Path, default_plan: str = "", files: ProjectFiles | None = None, text: str = "") -> Settings:
    """Read the settings, or else parse `text` as them, and fill in `plan` and `specs`.

    `default_plan` spares the search if they name no plan.
    """
    files = files or ProjectFiles(root)
    if not files.first_file([SETTINGS_FILE]) and (root / "ralphkit.yml").exists():
        raise InputError("ralphkit.yml", None, f"ralphkit does not read this name. Rename it to {SETTINGS_FILE}.")
    settings = _parse(text or _text(files))
    for pattern in settings.copy:
        if Path(pattern).is_absolute() or ".." in Path(pattern).parts or not Path(pattern).parts:
            raise settings_error(root, "copy", f"`{pattern}` is not inside the project. Give a path from its root.")
    if (folder := settings.workspaces_folder) and (not folder.is_absolute() or folder.is_relative_to(root)):
        raise settings_error(root, "workspaces", "give a folder outside the project, which starts with `/` or `~`.")
    for name in settings.hooks.keys() - EVENT_NAMES:
        remedy = suggest(name, EVENT_NAMES, f"The stable ones are {', '.join(STABLE_EVENTS)}.")
        raise settings_error(root, f"hooks.{name}", f"there is no event `{name}`. {remedy}")
    for name, service in settings.services.items():
        _check_service(root, name, service)
    for flag in (word for words in settings.agent_args.values() for word in words if re.match(r"--?[\w-]+ ", word)):
        remedy = f"Give the flag and its value apart: [{flag.replace(' ', ', ', 1)}]."
        raise settings_error(root, "agent_args", f"`{flag}` would be passed as one word. {remedy}")
    for model in (each for each in settings.models.ladder_of("build") if ", " in each):
        problem = f"`{model}` would be one model. Put a ladder between brackets: [{model}]."
        raise settings_error(root, "models.build", problem)
    plan = _plan_of(files, settings, default_plan)
    specs = settings.specs or find_specs(files, plan)
    return replace(settings, plan=plan, specs=_from_root(files, "specs", specs))


def _plan_of(files: ProjectFiles, settings: Settings, default_plan: str) -> str:
    if chosen := os.environ.get(PLAN_VARIABLE):
        return default_plan or plan_named(files, chosen)
    named = settings.plan and _from_root(files, "plan", settings.plan)
    if named and not format_of(named).is_retired(files, named):
        return named
    return default_plan or find_plan(files, SETTINGS_FILE, settings.leave_out)


def _check_service(root: Path, name: str, service: Service) -> None:
    for variable in (key for key, value in service.env.items() if not key.isidentifier() or "\0" in value):
        problem = f"`{variable}` cannot be a variable of the service `{name}`. Write `env: {{NAME: value}}`."
        raise settings_error(root, f"services.{name}.env.{variable}", problem)
    near_miss = re.fullmatch(r"(?i)(postgres|redis)(ql)?(:\S+|\.)?", service.run)
    if near_miss and service.run != (shorthand := near_miss[1].lower()):
        problem = f"`{service.run}` is no command. Write `{shorthand}`, which starts the installed server."
        raise settings_error(root, f"services.{name}", problem)


def settings_error(root: Path, key: str, problem: str) -> InputError:
    """Return an error that points at the line of `key` in ralphkit.yaml."""
    return InputError(SETTINGS_FILE, line_of(_text(ProjectFiles(root)), key), problem)


@lru_cache(maxsize=1)
def _parse(text: str) -> Settings:
    return load_typed(SETTINGS_FILE, text, Settings, _expand_shorthands)


def _text(files: ProjectFiles) -> str:
    name = files.first_file([SETTINGS_FILE])
    return files.read_text(name) if name else ""


def _from_root(files: ProjectFiles, key: str, name: str) -> str:
    """Return a setting's path from the root, as the project spells it. Raise InputError if it leads outside."""
    root = files.root
    path = (root / name).resolve()
    if root.resolve() not in path.parents:
        raise settings_error(root, key, f"`{key}: {name}` is not inside the project. Give a path below its root.")
    return files.spelling_of(path.relative_to(root.resolve()).as_posix())


def _expand_shorthands(data: dict[str, Any]) -> dict[str, Any]:
    """Spell out the shorthands: one entry for a list, a command for a gate or a service, and a kind for a sandbox."""
    _make_lists(data, "setup", "copy", "fix", "gates", "protect", "allow", "tests", "leave_out")
    if isinstance(args := data.get("agent_args"), str | list):
        data["agent_args"] = {THE_AGENT: args}
    if isinstance(by_agent := data.get("agent_args"), dict):
        data["agent_args"] = {agent: _as_words(args) for agent, args in by_agent.items()}
    if "mcp" in data:
        data["mcp"] = mcp.spelled_out(data["mcp"])
    if isinstance(data.get("hooks"), dict):
        _make_lists(data["hooks"], *data["hooks"])
    if isinstance(data.get("sandbox"), str):
        data["sandbox"] = {"kind": data["sandbox"]}
    _make_lists(data.get("sandbox"), "env", "read", "agent_env", "login", "hosts")
    if isinstance(data.get("gates"), list):
        data["gates"] = [{"run": gate} if isinstance(gate, str) else gate for gate in data["gates"]]
        for gate in data["gates"]:
            _make_lists(gate, "paths")
    if isinstance(services := data.get("services"), dict):
        data["services"] = {name: {"run": it} if isinstance(it, str) else it for name, it in services.items()}
    return data


def _as_words(flags: object) -> object:
    """Split flags that are typed as on a command line."""
    try:
        return shlex.split(flags) if isinstance(flags, str) else flags
    except ValueError:
        raise InputError(SETTINGS_FILE, None, f"`{flags}` under `agent_args` has a quote that is not closed.") from None


def _make_lists(table: object, *keys: str) -> None:
    if isinstance(table, dict):
        table.update({key: [table[key]] for key in keys if isinstance(table.get(key), str)})
