"""Decides which files a build session may not change, and puts them back."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from ralphkit.languages import ALL_LANGUAGES
from ralphkit.project.patterns import matches
from ralphkit.project.project import RALPHKITS_FILES, Project
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.project.signs import is_sign
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.subfolder import is_outside
from ralphkit.system.shell_syntax import commands_in
from ralphkit.verify.gates.gate_commands import files_named_by


def forbidden_among(project: Project, paths: Iterable[str]) -> list[str]:
    """Return the paths that no build session may change. Hooks run unconfined, so their files are among those."""
    protect, allow, paths = project.settings.protect, project.settings.allow, list(paths)
    hook_files = set(run_by_hooks(project.settings, paths))

    def is_forbidden(path: str) -> bool:
        if path.lower() in RALPHKITS_FILES or path in hook_files or matches(protect, [path]):
            return True
        if is_outside(path) and not is_shared_lock_file(path):
            return True
        if path in project.linked_files:
            return not is_sign(path)
        return not is_sign(path) and (project.is_in_specs_folder(path) or bool(allow and not matches(allow, [path])))

    return list(filter(is_forbidden, paths))


def is_shared_lock_file(path: str) -> bool:
    """Say whether a path is a lock file in a folder above the project's, where a package's dependencies are pinned."""
    *folders, name = path.split("/")
    return set(folders) == {".."} and any(fnmatchcase(name, each) for each in ALL_LANGUAGES.lock_files)


def without_forbidden(repository: Repository, project: Project, change: Change) -> Change:
    """Return the change with the plan, and all files that a session may not change, put back."""
    files = repository.changed_files(change.base, change.tree)
    return repository.without(change, [*forbidden_among(project, files), *{project.plan.path}.intersection(files)])


def run_by_hooks(settings: Settings, paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that a command under `hooks` may run. In doubt, a file that it mentions counts."""
    if not (scripts := [script for each in settings.hooks.values() for script in each]):
        return []
    named = {path for script in scripts for path in files_named_by(Gate(script))}
    # A word may hold a whole command for some other program to run, so mentions are looked for inside words too.
    text = "\n".join([*scripts, *(" ".join(each.words) for script in scripts for each in commands_in(script))])
    modules = [name.replace(".", "/") for name in re.findall(r"(?<!\S)-m\s*([\w.]+)", text)]
    task_files = {
        file.lower() for program, file in ALL_LANGUAGES.task_runners.items() if re.search(rf"\b{program}\b", text)
    }

    def is_run(path: str) -> bool:
        is_spelled_out = path in text and re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w.-])", text)
        stem = re.sub(r"(/__init__|/__main__)?\.py$", "/", path)
        is_a_module = path.endswith(".py") and any(f"{module}/".startswith(stem) for module in modules)
        return bool(path in named or is_spelled_out or is_a_module or posixpath.basename(path).lower() in task_files)

    return list(filter(is_run, paths))
