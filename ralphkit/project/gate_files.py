"""Which gates run tests, and which files decide what a gate does."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from itertools import pairwise

from ralphkit.project.settings import Gate

_TESTS = re.compile(r"test|spec|jest|mocha|junit", re.IGNORECASE)
_LINTERS = re.compile(
    r"lint|\b(types?|typecheck|fmt|format|ruff|flake8|black|isort|mypy|pyright|tsc|biome|prettier|clippy|vet|shellcheck"
    r"|cargo check|go build)\b"
)
_INTERPRETER = re.compile(r"(.*/)?(sh|bash|dash|zsh|source|\.|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|bats)")
_RUNNER = re.compile(r"(.*/)?(make|pytest|unittest|vitest|jest|mocha|--test)")
_PREFIX = re.compile(r"\w+=.*|!|if|then|else|do|env|exec|time|timeout|\d+s?|uv|poetry|npx|run")
_TAKES_A_FILE = ("-c", "--config", "--config-file", "--rcfile")

# They say how tests are found and run, and little else.
RUNNER_FILES = """
    Makefile makefile GNUmakefile justfile noxfile.py tox.ini pytest.ini .pytest.ini pytest.toml sitecustomize.py
    vitest.config.* vitest.workspace.* vite.config.* jest.config.* .mocharc.* nextest.toml run[_-]tests.* runtests.*
    *test*.sh .npmrc
""".split()  # noqa: SIM905


def runs_tests(gate: Gate) -> bool:
    """A gate that says nothing about itself might."""
    words = f"{gate.name} {gate.run}"
    return bool(gate.junit or _TESTS.search(words) or not _LINTERS.search(words))


def named_by(gate: Gate) -> set[str]:
    """Its scripts and their settings, but not the code that it is pointed at."""
    return {posixpath.normpath(path) for path in _named(gate.run)}


def runner_settings(path: str, text: str) -> object:
    """The part of a manifest that says how tests are run. Any other file has none."""
    try:
        match posixpath.basename(path):
            case "pyproject.toml":
                return tomllib.loads(text).get("tool", {}).get("pytest")
            case "package.json":
                return [json.loads(text or "{}").get(key) for key in ("scripts", "jest", "mocha", "ava")]
            case "setup.cfg":
                return re.findall(r"^\[tool:pytest\].*?(?=^\[|\Z)", text, re.MULTILINE | re.DOTALL)
    except (ValueError, AttributeError):
        return text
    return None


def _named(script: str) -> Iterator[str]:
    folder = ""
    for command in re.split(r"[;&|()\n]+", script):
        words = re.findall(r"""[^\s"']+""", re.sub(r"(--[\w-]+)=", r"\1 ", command))
        while words and _PREFIX.fullmatch(words[0]):
            words.pop(0)
        if words[:1] == ["cd"]:
            folder = posixpath.join(folder, *words[1:2])
        elif words:
            program, arguments = words[0], [word for word in words[1:] if not word.startswith("-")]
            named = [program, *(word for flag, word in pairwise(words) if flag in _TAKES_A_FILE)]
            if _INTERPRETER.fullmatch(program):
                named += arguments[:1]
            if any(map(_RUNNER.fullmatch, words[:3])):
                named += arguments
            yield from (posixpath.join(folder, word) for word in named)
