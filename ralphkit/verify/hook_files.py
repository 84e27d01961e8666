"""Works out which of a project's tracked files a git hook consists of."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate
from ralphkit.verify.gates.gate_commands import files_named_by
from ralphkit.workspace.git_hooks import GitHook

# Source code that a hook runs is the project's product, and no part of the hook, unless its path says otherwise.
_TOOL_PATH = re.compile(
    r"(^|/)(scripts?|tools?|ci|hack|dev|\.\w+)/|check|lint|hook|verify|commit|\.(ba)?sh$", re.IGNORECASE
)


def used_by_hook(hook: GitHook, base: str, paths: Sequence[str]) -> list[str]:
    """Return the paths that belong to a hook: its folder, the scripts that it leads to, and its manager's settings."""
    if not (paths and hook.is_installed):
        return []
    reached, folder = {hook.tracked_script}, hook.tracked_folder
    # A hook starts at the top, and may go on in the project's folder.
    for each in {hook.repository.whole, hook.repository}:
        reached.update(map(each.subfolder.to_top, _reached_from(hook, each.blobs(base))))

    def is_used(path: str) -> bool:
        is_beside = folder and PurePosixPath(path).is_relative_to(folder) and not path.endswith(".md")
        return bool(path in reached or is_beside or matches(ALL_LANGUAGES.hook_files, [path]))

    return [path for path in paths if is_used(hook.repository.subfolder.to_top(path))]


def _reached_from(hook: GitHook, blobs: Mapping[str, str]) -> set[str]:
    """Follow what the hook runs, and so on. A path often comes from a variable, so a mention counts."""
    managers = [path for path in blobs if "/" not in path and matches(ALL_LANGUAGES.hook_files, [path])]
    reached, texts = set[str](), [hook.text, *(hook.repository.read_blob(blobs[path]) for path in managers)]
    scripts = [
        path for path in blobs if _TOOL_PATH.search(path) and (is_source(path) or not posixpath.splitext(path)[1])
    ]
    named = {path for path in files_named_by(Gate(hook.text or ":")) if path in blobs}
    found = {path for path in named if not is_source(path) or path in scripts}
    while texts:
        words = set(re.findall(r"[\w./*-]+", texts.pop()))
        endings = {
            "/".join(parts[start:]) for parts in (word.split("/") for word in words) for start in range(len(parts))
        }
        looped_over = {ending.partition("/*")[0] for ending in endings if "/*" in ending}
        found |= {path for path in scripts if path in endings or posixpath.dirname(path) in looped_over}
        found |= {file for program, file in ALL_LANGUAGES.task_runners.items() if program in words and file in blobs}
        texts += (hook.repository.read_blob(blobs[path]) for path in found - reached)
        reached |= found
    return reached
