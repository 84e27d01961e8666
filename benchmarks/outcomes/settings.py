"""Works out the one `ralphkit.yaml` that all three ways run under."""

import yaml

from ralphkit.errors import RalphkitError
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings

# `ralphkit init` writes this too, so it is what a new user gets.
_USUAL = {"proof": "require"}


def settings_for(task, assignments, flags):
    """Return the task's settings as a dict, with each `KEY=VALUE` and then each flag's value put over them."""
    start = task.folder / "start"
    load_settings(start)
    settings = _USUAL | (yaml.safe_load((start / SETTINGS_FILE).read_text()) or {})
    for key, value in [*map(_parse, assignments), *flags.items()]:
        _assign(settings, key.split("."), value)
    checked = load_settings(start, text=yaml.safe_dump(settings))
    if not checked.gates:
        raise RalphkitError(f"{start / SETTINGS_FILE} has no `gates`, and `ralphkit build` needs one.")
    if checked.specs != "specs":
        raise RalphkitError("A task's specs go into specs/, so leave the setting `specs` out.")
    return settings


def _parse(assignment):
    key, has_value, text = assignment.partition("=")
    if not (key and has_value):
        raise RalphkitError(f"--set {assignment}: write KEY=VALUE, such as limits.session=2h.")
    try:
        return key, yaml.safe_load(text)
    except yaml.YAMLError:
        raise RalphkitError(f"--set {assignment}: the value is not YAML.") from None


def _assign(table, path, value):
    key, *rest = path
    if not rest:
        table[key] = value
        return
    if key == "sandbox" and isinstance(table.get(key), str):
        table[key] = {"kind": table[key]}
    if not isinstance(table.setdefault(key, {}), dict):
        raise RalphkitError(f"--set: `{key}` has no keys. Give all of its value.")
    _assign(table[key], rest, value)
