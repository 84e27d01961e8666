"""Reads what tox, nox, Hatch and Poe install and run."""

import ast
import configparser
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ralphkit.commands.init.automation.script import Script
from ralphkit.languages.survey import AutomationStep, Survey, strings

# Such a line of tox.ini applies only to some environments, as in `django42: Django==4.2.*`.
_CONDITION = re.compile(r"^[\w{},.!-]+: +")


def tox_scripts(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    listed, environments = _tox_toml(survey) or _tox_ini(survey)
    named = AutomationStep(tuple(words)).options("-e")[1::2]
    for name in dict.fromkeys(re.split(r"[\s,]+", ",".join(named or listed))):
        name = name if name in environments else ""
        table = environments.get("", {}) | environments.get(name, {})
        wanted = [f"--group {each}" for each in table.get("dependency_groups", ())]
        wanted += [f"'.[{each}]'" for each in table.get("extras", ())]
        wanted += [each if each.startswith("-") else shlex.quote(each) for each in table.get("deps", ())]
        text = _filled_in("\n".join([f"pip install {' '.join(wanted)}", *table.get("commands", ())]))
        pairs = (line.partition("=") for line in table.get("setenv", ()))
        yield Script(text, "", f"tox {name}", {key.strip(): _filled_in(value.strip()) for key, _, value in pairs})


def nox_scripts(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    named = [name.partition("-")[0] for name in AutomationStep(tuple(words)).options("-s|-e|--sessions?")[1::2]]
    with suppress(SyntaxError, ValueError):
        for function in ast.parse(survey.text("noxfile.py")).body:
            if (
                isinstance(function, ast.FunctionDef)
                and function.decorator_list
                and function.name in (named or [function.name])
            ):
                yield Script("\n".join(_session_calls(function)), "", f"nox {function.name}")


def hatch_scripts(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    called = [word for word in words[2:] if word[:1] not in "+-"] if words[1:2] == ("run",) else []
    name, _, script = "".join(called[:1]).rpartition(":")
    name = "hatch-test" if words[1:2] == ("test",) else name or "default"
    own = survey.data("pyproject.toml", "tool", "hatch", "envs", name) or survey.data("hatch.toml", "envs", name)
    table = survey.data("pyproject.toml", "tool", "hatch", "envs", "default") | own
    wanted = [*strings(table.get("dependencies")), *strings(table.get("extra-dependencies"))]
    wanted += [f".[{each}]" for each in strings(table.get("features"))]
    scripts = table["scripts"] if isinstance(table.get("scripts"), dict) else {}
    lines = strings(scripts.get(script)) or [shlex.join([script or "pytest", *called[1:]])]
    lines = [f"hatch run {name}:{line}" if line.partition(" ")[0] in {*scripts} - {script} else line for line in lines]
    if called or name == "hatch-test":
        yield Script(_filled_in("\n".join([shlex.join(["pip", "install", *wanted]), *lines])), "", f"hatch {name}")


def poe_scripts(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    def shell_of(task: object) -> str:
        if isinstance(task, dict):
            steps = task.get("sequence") or strings(task.get("ref"))
            return shell_of(steps) if steps else "".join(strings(task.get("cmd") or task.get("shell")))
        if isinstance(task, list):  # A text in a sequence names another task.
            return "\n".join(f"poe {each}" if isinstance(each, str) else shell_of(each) for each in task)
        return "".join(strings(task))

    task = survey.data("pyproject.toml", "tool", "poe", "tasks").get("".join(words[1:2]))
    yield Script(re.sub(r"\$\{?(PWD|POE_ROOT)\b\}?", ".", shell_of(task)))


_Tox = tuple[list[str], dict[str, dict[str, list[str]]]]


def _tox_ini(survey: Survey) -> _Tox:
    """Return the environments that run by default, and the lines of each one's keys. The base has no name."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(survey.text("tox.ini"))

    def lines(section: str, key: str) -> list[str]:
        text = re.sub(r"\{\[(.+?)\](\w+)\}", lambda it: parser.get(it[1], it[2], fallback=""), parser[section][key])
        found = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.replace("\\\n", " ").splitlines())
        kept = (_CONDITION.sub("", line) if key == "commands" else line for line in found if line)
        return [line for line in kept if not _CONDITION.match(line)]

    sections = (section for section in parser.sections() if section.partition(":")[0] == "testenv")
    environments = {
        it.partition(":")[2]: {key.replace("set_env", "setenv"): lines(it, key) for key in parser[it]}
        for it in sections
    }
    return [parser.get("tox", key, fallback="") for key in ("envlist", "env_list")], environments


def _tox_toml(survey: Survey) -> _Tox | None:
    tox = survey.data("tox.toml") or survey.data("pyproject.toml", "tool", "tox")
    tables = {"": tox.get("env_run_base"), **(tox["env"] if isinstance(tox.get("env"), dict) else {})}

    def lines(value: Any) -> list[str]:
        return [shlex.join(strings(it)) if isinstance(it, list) else it for it in value if isinstance(it, list | str)]

    environments = {
        name: {key: lines(value) for key, value in table.items() if isinstance(value, list)}
        for name, table in tables.items()
        if isinstance(table, dict)
    }
    return (strings(tox.get("env_list")) or [""], environments) if environments else None


def _filled_in(text: str) -> str:
    """Replace the placeholders of tox and Hatch: those for arguments by their defaults, and the rest by a variable."""
    text = re.sub(r"\{(toxinidir|tox_root|root)\}", ".", re.sub(r"\{env_?python\}", "python", text))
    return re.sub(r"\$?\{[^{}]*\}", "$V", re.sub(r"\{(?:posargs|args)(?::([^{}]*))?\}", r"\1", text))


def _session_calls(function: ast.FunctionDef) -> Iterator[str]:
    for call in ast.walk(function):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in ("run", "install"):
            given = (each for each in call.args if "posargs" not in ast.unparse(each))
            words = [str(each.value) if isinstance(each, ast.Constant) else "$V" for each in given]
            yield shlex.join(words if call.func.attr == "run" else ["pip", "install", *words])
