"""The files that hooks run. No agent may change them, since a hook runs unconfined in the user's checkout."""

import posixpath
import re
from collections.abc import Iterable

from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.verify.gates.gate_commands import READS, named_by


def run_by_hooks(settings: Settings, paths: Iterable[str]) -> list[str]:
    """Commands are read as words, so it errs towards too many."""
    commands = [command for each in settings.hooks.values() for command in each]
    named = {path for command in commands for path in named_by(Gate(command))}
    text = "\n".join(commands)
    modules = [name.replace(".", "/") for name in re.findall(r"(?<!\S)-m\s*([\w.]+)", text)]
    manifests = {READS[word].lower() for word in re.findall(r"\w+", text) if word in READS}

    def is_run(path: str) -> bool:
        is_spelled_out = path in text and re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w.-])", text)
        stem = re.sub(r"(/__init__|/__main__)?\.py$", "/", path)
        is_a_module = path.endswith(".py") and any(f"{module}/".startswith(stem) for module in modules)
        return bool(path in named or is_spelled_out or is_a_module or posixpath.basename(path).lower() in manifests)

    return list(filter(is_run, paths)) if commands else []
