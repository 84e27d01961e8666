"""Finds the installers' settings in the user's home folder that `setup` will not see in a sandbox."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ralphkit.languages import languages_of
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.text import listing
from ralphkit.workspace.shell import shell_in
from ralphkit.workspace.workspace import Workspace

# npm, Yarn and Maven take a token from a variable in this way.
_VARIABLE = re.compile(r"\$\{(?:env\.)?(\w+)")


def hidden_installer_settings(workspace: Workspace, settings: Settings) -> Iterator[str]:
    """Yield a warning if the installers of the project's languages have settings that the sandbox hides."""
    shell, repository = shell_in(workspace, settings, for_setup=True), workspace.repository
    if not (settings.setup and shell.sandbox.confines):
        return
    names = (name for each in languages_of(repository.blobs(repository.head())) for name in each.installer_settings)
    files = {f"~/{name}": Path.home() / name for name in names}
    texts = {name: file.read_text(errors="replace") for name, file in files.items() if _is_readable(file)}
    hidden = [
        name for name in texts if texts[name].strip() and not any(map(files[name].is_relative_to, shell.policy.read))
    ]
    used = dict.fromkeys(name for text in texts.values() for name in _VARIABLE.findall(text))
    unset = [name for name in used if name in os.environ and name not in shell.policy.env]
    if hidden or unset:
        keys = ", ".join(f"{key}: [{', '.join(it)}]" for key, it in (("read", hidden), ("env", unset)) if it)
        yield (
            f"`setup` will not see your {listing([*hidden, *(f'${name}' for name in unset)])}, so it may install from "
            f"other registries than you do. If it needs that, add `sandbox: {{{keys}}}` to {SETTINGS_FILE}. Agents can "
            "then read it too, with any token in it."
        )


def _is_readable(file: Path) -> bool:
    return os.access(file, os.R_OK) and file.is_file()
