"""Reads the scripts of a package.json, and adds to the commands that they run without editing that file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ralphkit.languages.preset import SuggestedGate, with_report
from ralphkit.languages.survey import Survey
from ralphkit.system.shell_syntax import first_words

MANAGERS = ("npm", "pnpm", "yarn", "bun")
# With one of these, a manager runs the script of another package.
_ELSEWHERE = re.compile(r"-[rwFC]|--(recursive|filter|workspaces?|prefix|cwd|dir)(=.*)?")
_ONLINE_CHORE = re.compile(r"(^|\s)(audit|aud|codecov|coveralls)(\s|$)")


def scripts_of(survey: Survey) -> dict[str, str]:
    return {name: str(script) for name, script in survey.data("package.json", "scripts").items() if script}


def is_online_chore(script: str) -> bool:
    """Say whether a script only audits dependencies or uploads coverage, which a gate has no network for."""
    return bool(_ONLINE_CHORE.search(script)) and "&&" not in script


def scripts_called(survey: Survey, words: Sequence[str]) -> dict[str, str]:
    """Return the scripts that a command runs, by name and in order, with those that come before and after each."""
    scripts, arguments = scripts_of(survey), [word for word in words[1:] if not word.startswith("-")]
    names = []
    if words and words[0] in ("run-s", "run-p", "npm-run-all"):
        names = [name for pattern in arguments for name in scripts if fnmatchcase(name, pattern)]
    elif (
        words and words[0] in MANAGERS and not any(map(_ELSEWHERE.fullmatch, words)) and [*words[:2]] != ["bun", "test"]
    ):
        names = [word for word in arguments if word not in ("run", "run-script")][:1]
    around = (when + name for name in names if name in scripts for when in ("pre", "", "post"))
    return {name: scripts[name] for name in around if name in scripts}


def through_scripts(
    command: str, survey: Survey, change: Callable[[str], SuggestedGate | None], callers: Sequence[str] = ()
) -> SuggestedGate | None:
    """Apply `change` to a command, or to the commands of the scripts that it runs. Return None if it takes none.

    Flags at the end of one script are passed to it. For any other change the scripts are spelled out.
    """
    words = first_words(command)
    if not (called := scripts_called(survey, words)):
        return change(command)
    if command in callers:
        return None
    scripts = {name: text for name, text in called.items() if not is_online_chore(text)}
    # A printer of TAP would hide it.
    texts = [re.sub(r"\s*\|\s*(tap-\S+|faucet)$", "", text.strip()) for text in scripts.values()]
    changed = [with_report(text, lambda it: through_scripts(it, survey, change, [*callers, command])) for text in texts]
    if not (found := [(name, gate) for name, gate in zip(scripts, changed, strict=True) if gate]):
        return None
    name, gate = found[0]
    added = gate.run.removeprefix(scripts[name].strip())
    if name in words and words[0] in MANAGERS and scripts == called and not found[1:] and re.match(r" (?!-- )", added):
        return replace(gate, run=command + " --" * (words[0] == "npm" and "--" not in words) + added)
    spelled_out = " && ".join(each.run if each else text for each, text in zip(changed, texts, strict=True))
    return replace(gate, run=spelled_out, only=None if found[1:] else gate.only)
