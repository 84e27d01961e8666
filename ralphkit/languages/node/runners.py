"""Makes each of JavaScript's test runners report every test, and run only some files."""

import posixpath
import re
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from ralphkit.languages.node.scripts import through_scripts
from ralphkit.languages.preset import OutputFormat, SuggestedGate, with_flags
from ralphkit.languages.survey import Survey
from ralphkit.system.shell_syntax import words_as_typed


@dataclass(frozen=True)
class _Runner:
    # This is an expression for the words that start it.
    call: str
    flags: str
    # A few files would not reach the coverage that the whole suite has to. It is None if a runner takes no files.
    only: str | None = "{files}"
    output: OutputFormat | None = None
    # Most runners take flags at the end, where a script can be given them.
    takes_flags_first: bool = False
    variables: str = ""


_RUNNERS = (
    _Runner(
        "vitest( run)?",
        '--reporter=default --reporter=junit --outputFile.junit="$RALPHKIT_JUNIT"',
        "{files} --coverage.enabled=false",
    ),
    _Runner(
        r"jest(\.js)?|(react-scripts|craco) test",
        '--reporters=default --reporters="$RALPHKIT_REPORTERS/jest.cjs"',
        "--runTestsByPath {files} --coverage=false",
    ),
    _Runner("_?mocha|ts-mocha", '--require "$RALPHKIT_REPORTERS/mocha.cjs"'),
    _Runner(
        r"(node|tsx)( \S+)* --test",
        "--test-reporter=spec --test-reporter-destination=stdout "
        '--test-reporter="$RALPHKIT_REPORTERS/node.mjs" --test-reporter-destination=stdout',
        takes_flags_first=True,
    ),
    _Runner("jasmine", '--helper="$RALPHKIT_REPORTERS/jasmine.cjs"'),
    # uvu's own `--require` would replace a project's `-r`, and keep it from importing ES modules.
    _Runner("uvu", "", only=None, variables='''NODE_OPTIONS="$NODE_OPTIONS -r \\"$RALPHKIT_REPORTERS/uvu.cjs\\""'''),
    _Runner("ava", "--tap", output="tap"),
    _Runner("tap", "--reporter=tap", output="tap"),
    _Runner("tape", "", output="tap"),
)
# The word after one of these flags is no test, even if it is a path, as the reporter `spec` may be.
_TAKES_A_VALUE = re.compile(
    r"-[rcR]|--(require|config|file|import|loader|ignore|exclude|project|root|dir|opts|env-file|reporter)"
)
_FILE_RUN_BY_NODE = re.compile(
    r"((?:.* )?)node((?: (?:-[rC]|--(?:conditions|require|import|loader|env-file)) \S+| --\S+)*) ([\w./-]+)"
)
_MEASURER = re.compile(r"(.*/)?(c8|nyc|istanbul)")
_CLASHING_FLAG = re.compile(r" --(test-reporter(-destination)?[= ]\S+|watch(All)?(?= |$))")


def reporting(command: str, survey: Survey) -> SuggestedGate | None:
    return through_scripts(command, survey, partial(_reporting_runner, survey))


def _reporting_runner(survey: Survey, command: str) -> SuggestedGate | None:
    command = _through_its_runner(_CLASHING_FLAG.sub("", command), survey)
    # istanbul keeps the flags before `--` for itself.
    command += " --" * bool(re.search(r"\bistanbul (cover|test) (?!.* --( |$))", command))
    for runner in _RUNNERS:
        if call := re.search(rf"(?:^|(?<= ))(?:[\w./-]*/\.?bin/)?(?:{runner.call})(?= |$)", command):
            only = runner.only and _flagged(f"{_without_tests(command, call, survey)} {runner.only}", runner)
            return SuggestedGate(_flagged(command, runner), output=runner.output, only=only)
    return None


def _through_its_runner(command: str, survey: Survey) -> str:
    """Return a command such as `node test.js` as a call of the runner whose library that file uses."""
    if not (call := _FILE_RUN_BY_NODE.fullmatch(command)) or "--test" in call[2].split():
        return command
    path = posixpath.normpath(call[3])
    for file in survey.find(path, f"{path}.js", f"{path}/index.js")[:1]:
        if survey.mentions(r"""['"]node:test['"]""", file):
            return f"{call[1]}node{call[2]} --test {file}"
        if survey.mentions(r"""(from |require\()['"]tape['"]""", file) and not call[2]:
            return f"{call[1]}tape {file}"
    return command


def _flagged(command: str, runner: _Runner) -> str:
    first = with_flags(command, runner.call, runner.flags) if runner.takes_flags_first else None
    return first or f"{runner.variables} {command} {runner.flags}".strip()


def _without_tests(command: str, call: re.Match[str], survey: Survey) -> str:
    """Return a runner's command without its test files, and without a tool around it that measures coverage."""
    before, after = words_as_typed(command[: call.start()]), words_as_typed(f": {command[call.end() :]}")
    wrapper = next((index for index, word in enumerate(before) if _MEASURER.fullmatch(word)), len(before))
    kept = [
        word
        for previous, word in pairwise(after)
        if _TAKES_A_VALUE.fullmatch(previous)
        or not (word.startswith("--coverage") or (word[0] != "-" and ("*" in word or survey.has(word.strip("'\"")))))
    ]
    kept = [word for word in kept if word != "--"]
    return " ".join([*before[:wrapper], call[0], *kept])
