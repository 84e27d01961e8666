"""Reads the scripts of a package.json, and adds to the commands that they run without editing that file."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from shlex import quote

from ralphkit.languages.preset import SuggestedGate, with_report
from ralphkit.languages.survey import Survey
from ralphkit.system.shell_syntax import commands_in, first_words

MANAGERS = ("npm", "pnpm", "yarn", "bun")
# With one of these, a manager runs the script of another package.
_ELSEWHERE = re.compile(r"-[rwFC]|--(recursive|filter|workspaces?|prefix|cwd|dir)(=.*)?")
_ONLINE_CHORE = re.compile(r"(^|\s)(audit|aud|codecov|coveralls)(\s|$)")
_WRAPPED_CALL = re.compile(rf"((?:nyc|c8)(?: \S+)*? )((?:{'|'.join(MANAGERS)}) .*)")
INSTALL = re.compile(rf"^(({'|'.join(MANAGERS)}) (install|i|ci)|lerna bootstrap)(\s|$)")
BROWSER = re.compile(
    r"(^|\s)(karma|playwright(-test| test)|cypress run|testem|zuul|airtap|mochify|wdio|wtr|web-test-runner)(\s|$)"
)


def scripts_of(survey: Survey) -> dict[str, str]:
    return {name: str(script) for name, script in survey.data("package.json", "scripts").items() if script}


def is_beyond_a_gate(script: str, survey: Survey) -> bool:
    """Say whether each step of a script needs what a gate lacks: the network, or a browser."""
    needs = (_ONLINE_CHORE, INSTALL, BROWSER)
    steps = steps_behind(script, survey)
    return all("&&" not in step and any(need.search(step) for need in needs) for step in steps)


def steps_of(script: str) -> list[str]:
    """Split a script at each `&&`, if it is no more than such a list."""
    is_a_plain_list = not re.search(r"""[;|()]|(["'])[^"']*&&[^"']*\1(?=\s|$)""", script)
    return list(filter(None, re.split(r"\s*&&\s*", script.strip()) if is_a_plain_list else [script.strip()]))


def steps_behind(script: str, survey: Survey, callers: Sequence[str] = ()) -> Iterator[str]:
    """Yield the steps of a script, with those of the scripts that it calls in place of each call."""
    for step in steps_of(script):
        is_a_call = step not in callers and len(commands_in(step)) == 1
        called = scripts_called(survey, first_words(step)) if is_a_call else {}
        behind = [each for text in called.values() for each in steps_behind(text, survey, [*callers, step])]
        yield from behind or [step]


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
        if words[0] == "pnpm" and (pattern := re.fullmatch("/(.+)/", "".join(names))):
            with suppress(re.error):
                names = [name for name in scripts if re.search(pattern[1], name)]
    around = (when + name for name in names if name in scripts for when in ("pre", "", "post"))
    return {name: scripts[name] for name in around if name in scripts}


def through_scripts(
    command: str, survey: Survey, change: Callable[[str], SuggestedGate | None], callers: Sequence[str] = ()
) -> SuggestedGate | None:
    """Apply `change` to a command, or to the commands of the scripts that it runs. Return None if it takes none.

    Flags at the end of one script are passed to it. For any other change the scripts are spelled out.
    """
    if wrapped := _WRAPPED_CALL.fullmatch(command):
        wrapper, call = wrapped.groups()
        if not (inner := through_scripts(call, survey, change, callers)):
            return None
        is_the_call = inner.run.startswith(f"{call} ") and len(commands_in(inner.run)) == 1
        return replace(inner, run=wrapper + (inner.run if is_the_call else f"sh -c {quote(inner.run)}"))
    words = first_words(command)
    if not (called := scripts_called(survey, words)):
        return change(command)
    if command in callers:
        return None
    scripts = {name: text for name, text in called.items() if not is_beyond_a_gate(text, survey)}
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
