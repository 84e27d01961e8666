"""Works out from a gate's command, without running it, whether it runs tests and which files decide what it does."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from ralphkit.languages import ALL_LANGUAGES
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.system.shell_syntax import commands_in

_TEST_WORD = re.compile("|".join(ALL_LANGUAGES.test_words), re.IGNORECASE)
_TEST_COMPILER = re.compile("|".join(ALL_LANGUAGES.test_compilers))
_LINTER_WORD = re.compile(rf"\b({'|'.join(ALL_LANGUAGES.linter_words)})\b")
_INTERPRETER = re.compile(rf"(.*/)?({'|'.join(ALL_LANGUAGES.interpreters)})")
_TEST_RUNNER = re.compile(rf"(.*/)?({'|'.join(ALL_LANGUAGES.test_runners)})")
_LAUNCHER = re.compile("|".join(ALL_LANGUAGES.launchers))
_CONFIG_FLAGS = ("-c", "--config", "--config-file", "--rcfile")


@dataclass(frozen=True)
class _Call:
    """Holds one command from its real program on, with `--flag=value` as two words."""

    folder: str
    words: list[str]

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def arguments(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    def from_root(self, paths: Iterable[str]) -> set[str]:
        return {posixpath.normpath(posixpath.join(self.folder, path)) for path in paths}


def judging_patterns(settings: Settings) -> list[str]:
    """Return the patterns of the files that judge a change: tests, and the files that configure their runners."""
    return [*settings.tests, *ALL_LANGUAGES.runner_files]


def runs_tests(gate: Gate) -> bool:
    """Say whether a gate may run or compile tests. It may, unless it is plainly a linter or a type checker."""
    mentions_tests = _TEST_WORD.search(f"{gate.name} {gate.run}") or _TEST_COMPILER.search(gate.run)
    return bool(mentions_tests) or not is_a_linter(gate)


def is_a_linter(gate: Gate) -> bool:
    """Say whether a gate is plainly a linter or a type checker, which may still compile the tests."""
    return not names_a_report(gate) and bool(_LINTER_WORD.search(gate.name) or all(map(_only_lints, _calls(gate.run))))


def names_a_report(gate: Gate) -> bool:
    """Say whether a gate's settings or its command promise a result for each test."""
    return bool(gate.junit or gate.output or re.search("RALPHKIT_(JUNIT|REPORTERS)", gate.run))


def folder_of(gate: Gate) -> str:
    """Return the folder in which the gate's first command runs."""
    folder = next((call.folder for call in _calls(gate.run)), "")
    return "" if folder == "." else folder


def scripts_of(command: str) -> set[str]:
    """Return the paths that a command runs, as programs or through an interpreter."""
    scripts: set[str] = set()
    for call in _calls(command):
        scripts |= call.from_root([call.program, *(call.arguments[:1] if _INTERPRETER.fullmatch(call.program) else ())])
    return scripts


def files_named_by(gate: Gate) -> set[str]:
    """Return the scripts, settings and test files that a gate names, but not the code that it is pointed at."""
    named = scripts_of(gate.run)
    for call in _calls(gate.run):
        named |= call.from_root(word for flag, word in pairwise(call.words) if flag in _CONFIG_FLAGS)
        if any(map(_TEST_RUNNER.fullmatch, call.words[:3])):
            named |= call.from_root(call.arguments)
        if call.program in ALL_LANGUAGES.task_runners:
            named |= call.from_root([ALL_LANGUAGES.task_runners[call.program]])
    return named


def is_given(gate: Gate, paths: Iterable[str]) -> bool:
    """Say whether a gate's command names one of these files, or a folder below the project's that holds one."""
    words = {word for call in _calls(gate.run) for word in call.from_root(call.arguments)}
    return any(path == word or path.startswith(f"{word}/") for path in paths for word in words)


def _only_lints(call: _Call) -> bool:
    if call.program == "make":
        return bool(call.arguments) and all(map(_LINTER_WORD.search, call.arguments))
    # What a test runner is given names no linter, as in `pytest --mypy` and `go test ./format`.
    words = call.words[:1] if call.words[1:2] == ["test"] else call.words
    before_runner = takewhile(lambda word: word.endswith("make") or not _TEST_RUNNER.fullmatch(word), words)
    return bool(_LINTER_WORD.search(" ".join(before_runner)))


def _calls(script: str) -> Iterator[_Call]:
    for command in commands_in(script):
        words = (part for word in command.words for part in (word.split("=", 1) if word.startswith("--") else [word]))
        words = (word for word in words if not word.startswith("$RALPHKIT_REPORTERS"))
        if from_program_on := list(dropwhile(_LAUNCHER.fullmatch, words)):
            yield _Call(command.folder, from_program_on)
