"""Builds the variables of a workspace's commands, so that they use its code and leave the user's environment alone."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ralphkit.keys import PROVIDER_KEYS
from ralphkit.languages import ALL_LANGUAGES
from ralphkit.languages.language import CommandPlace
from ralphkit.system.git.command import environment_without_git_overrides

# A coding CLI that finds one of these variables assumes that it runs inside another session.
_OUTER_SESSION_VARIABLE = re.compile(
    r"CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|MESSAGING_.*|.*SESSION.*)|CODEX_(SANDBOX.*|THREAD_ID)"
    r"|GEMINI_CLI(_IDE_.*|_NO_RELAUNCH)?|OPENCODE(_PID)?|RALPHKIT_(ATTEMPT|ITEM|MODE)"
)


def without_outer_session(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without the variables of an agent session that ralphkit itself may be running in."""
    return {name: value for name, value in env.items() if not _OUTER_SESSION_VARIABLE.fullmatch(name)}


def command_environment(place: CommandPlace, above: Sequence[Path] = ()) -> dict[str, str]:
    """Return the user's variables without provider keys, and pointed at the workspace's own tools and code.

    `above` has the repository's folders above the project's, where the packages of a monorepo share their tools.
    """
    env = without_outer_session(environment_without_git_overrides())
    for name in (*PROVIDER_KEYS, "OLDPWD"):
        env.pop(name, None)
    own_tools = (str(each / folder) for each in (place.workspace, *above) for folder in ALL_LANGUAGES.program_folders)
    env["PATH"] = os.pathsep.join([*own_tools, *filter(None, env.get("PATH", "").split(os.pathsep))])
    for adjust in ALL_LANGUAGES.adjust_environment:
        adjust(env, place)
    return {**env, "PWD": str(place.workspace), "CI": "1"}
