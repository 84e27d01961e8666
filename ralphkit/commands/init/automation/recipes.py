"""Reads what a target of a Makefile, or a recipe of a justfile, runs."""

import re
from collections.abc import Iterator, Sequence

from ralphkit.commands.init.automation.script import Script
from ralphkit.languages.survey import Survey

RECIPE_FILES = {"make": ("GNUmakefile", "Makefile", "makefile"), "just": ("justfile", "Justfile", ".justfile")}
_RULE = re.compile(r"(?m)^@?([\w./-][^:=#\n]*?) *:(?![=:])([^#\n]*).*\n((?:(?:[ \t].*|#.*)?\n)*)")
_ASSIGNMENT = re.compile(r"""(?m)^(?:export +)?(\w+) *[:?]?= *["']?([^#\n]*?)["']? *(?:#.*)?$""")
_VARIABLE = re.compile(r"\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}")
_MOST_LEVELS = 3


def recipes_of(survey: Survey, program: str) -> dict[str, str]:
    """Return the shell text of each target, which begins by calling the targets that it depends on."""
    text = "".join(map(survey.text, survey.find(*RECIPE_FILES[program])[:1])).replace("\\\n", " ") + "\n"
    values = {"MAKE": "make", **dict(_ASSIGNMENT.findall(text))}
    for _ in range(_MOST_LEVELS):
        text = _VARIABLE.sub(lambda found: values.get(found[1] or found[2], "$V"), text)
    recipes = {}
    for names, needed, body in _RULE.findall(text):
        # A line that starts with `-` may fail.
        lines = [line.strip().lstrip("@+") for line in body.splitlines() if not line.strip().startswith("-")]
        calls = [f"{program} {each}" for each in re.findall(r"[\w./-]+", needed)]
        for name in names.split() if program == "make" else names.split()[:1]:
            recipes[name] = "\n".join([*calls, *(f"({line})" for line in lines if line and line[0] != "#")])
    return recipes


def recipe_scripts(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    recipes = recipes_of(survey, words[0])
    targets = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    default = [name for name in recipes if not name.startswith(".")][:1]
    yield from (Script(recipes[target]) for target in targets or default if target in recipes)
