"""Which gates run tests, and which files decide what a gate does. Commands are read as words, never run."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from ralphkit.project.settings.keys import Gate, Settings

_TESTS = re.compile(r"test|spec|jest|mocha|junit", re.IGNORECASE)
_LINTERS = re.compile(
    r"lint|\b(types?|typecheck|fmt|format|ruff|flake8|black|isort|mypy|pyright|noEmit|biome|prettier|clippy|vet"
    r"|shellcheck|cargo check|go build)\b"
)
_INTERPRETER = re.compile(r"(.*/)?(sh|bash|dash|zsh|source|\.|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|bats)")
_RUNNER = re.compile(r"(.*/)?(make|pytest|unittest|vitest|jest|mocha|--test)")
_PREFIX = re.compile(r"\w+=.*|!|if|then|else|do|env|exec|time|timeout|\d+s?|uv|poetry|npx|run")
_TAKES_A_FILE = ("-c", "--config", "--config-file", "--rcfile")
READS = {"make": "Makefile", "just": "justfile", **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")}

# They say how tests are found and run, and little else.
RUNNER_FILES = """
    Makefile makefile GNUmakefile justfile noxfile.py tox.ini pytest.ini .pytest.ini pytest.toml conftest.py
    sitecustomize.py vitest.config.* vitest.workspace.* vite.config.* jest.config.* .mocharc.* .npmrc nextest.toml
    run[_-]tests.* runtests.* *test*.sh ci.sh check.sh verify.sh gate.sh
""".split()  # noqa: SIM905
MANIFESTS = ("pyproject.toml", "package.json", "setup.cfg")


@dataclass(frozen=True)
class _Command:
    folder: str
    words: list[str]

    @property
    def arguments(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    def paths(self, words: list[str]) -> set[str]:
        return {posixpath.normpath(posixpath.join(self.folder, word)) for word in words}


def judging_patterns(settings: Settings) -> list[str]:
    return [*settings.tests, *RUNNER_FILES]


def runs_tests(gate: Gate) -> bool:
    """Or builds them. A gate that says nothing about itself might."""
    if gate.junit or _TESTS.search(f"{gate.name} {gate.run}") or re.search(r"\btsc\b(?!.*noEmit)", gate.run):
        return True
    jobs = [each.arguments if each.words[0] == "make" else [" ".join(each.words)] for each in _commands(gate.run)]
    return not (_LINTERS.search(gate.name) or all(job and all(map(_LINTERS.search, job)) for job in jobs))


def folder_of(gate: Gate) -> str:
    return next((command.folder for command in _commands(gate.run)), "")


def scripts_of(script: str) -> set[str]:
    return {
        path
        for each in _commands(script)
        for path in each.paths([each.words[0], *(each.arguments[:1] if _INTERPRETER.fullmatch(each.words[0]) else ())])
    }


def named_by(gate: Gate) -> set[str]:
    """Its scripts and their settings, but not the code that it is pointed at."""
    named = scripts_of(gate.run)
    for each in _commands(gate.run):
        named |= each.paths([word for flag, word in pairwise(each.words) if flag in _TAKES_A_FILE])
        named |= each.paths(each.arguments if any(map(_RUNNER.fullmatch, each.words[:3])) else [])
        named |= each.paths([READS[each.words[0]]] if each.words[0] in READS else [])
    return named


def changes_how_gates_run(manifest: str, old: str, new: str) -> bool:
    """A new dependency or a new script does not."""
    try:
        match posixpath.basename(manifest):
            case "pyproject.toml":
                before, after = (tomllib.loads(text).get("tool", {}).get("pytest") for text in (old, new))
            case "package.json":
                known = json.loads(old or "{}").get("scripts", {})
                before, after = (_test_settings(json.loads(text or "{}"), known) for text in (old, new))
            case _:
                before, after = (re.findall(r"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)", text) for text in (old, new))
    except (ValueError, AttributeError):
        return True
    return bool(before != after)


def _test_settings(package: dict[str, dict[str, str]], known: dict[str, str]) -> object:
    scripts = package.get("scripts", {})
    own = {name: scripts[name] for name in scripts if name in known or re.sub("^(pre|post)", "", name) in known}
    return own, [package.get(key) for key in ("jest", "mocha", "ava")]


def _commands(script: str) -> Iterator[_Command]:
    folder = ""
    for text in re.split(r"[;&|()\n]+", script):
        words = list(dropwhile(_PREFIX.fullmatch, re.findall(r"""[^\s"']+""", re.sub(r"(--[\w-]+)=", r"\1 ", text))))
        if words[:1] == ["cd"]:
            folder = posixpath.normpath(posixpath.join(folder or ".", *words[1:2]))
        elif words:
            yield _Command(folder, words)
