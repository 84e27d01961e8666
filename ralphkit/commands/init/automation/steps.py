"""Follows a project's automation from its CI jobs, through its task runners, down to the commands that do the work."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ralphkit.commands.init.automation.pre_commit import CONFIG, hook_scripts
from ralphkit.commands.init.automation.python_tasks import hatch_scripts, nox_scripts, poe_scripts, tox_scripts
from ralphkit.commands.init.automation.recipes import RECIPE_FILES, recipe_scripts
from ralphkit.commands.init.automation.script import Script
from ralphkit.commands.init.automation.workflows import Job
from ralphkit.languages import ALL_LANGUAGES
from ralphkit.languages.node.scripts import MANAGERS, scripts_called
from ralphkit.languages.survey import AutomationStep, Survey
from ralphkit.system.shell_syntax import commands_in

_WITHOUT_CI = "make lint typecheck check test; just lint typecheck check test; tox; nox"
_TEST_COMMAND = re.compile(
    r"\b(py|c|vi|unit|nex|nose|run_?)?tests?\b|\b(nose2|jest|mocha|jasmine|ava|tape?|uvu|rspec|rake|mvnw?|gradlew?)\b"
)
# These programs may have a word such as `tests` among their arguments, and run no test.
_ONLY_NAMES_TESTS = re.compile("|".join(["test|echo|pip|cd|cp|mkdir|rm", *ALL_LANGUAGES.linter_words]))
# A job for unusual circumstances is a worse model for the gates than a plain one.
_UNUSUAL_JOB = re.compile(
    r"(?i)(\b|_)(min\w*|msrv|old\w*|lowest|legacy|nightly|beta|pypy\w*|ssl|miri|wasm|cross|e2e|integration|docs?|bench\w*"
    r"|fuzz\w*|release|publish|deploy)(\b|_)"
)
_FLAG = r"(?: (?:--(?:with|group|extra|python|package|source|rcfile|include|omit|only-group)|-p) [^- ]\S*| -(?!m )\S+)"
# These words only start the command that follows them.
_LAUNCHER = re.compile(
    rf"((uv|poetry|pipenv|pdm|pipx|rye) run|uvx|uv tool run|npx|(pnpm|yarn|bundle) exec|xvfb-run|sudo|time){_FLAG}* "
    rf"|coverage run{_FLAG}* (-m )?|python[\d.]*( -[WX] \S+| -(?!m )\S+)* -m |(cross-)?env( \w+=\S*)* |uv (?=pip )"
)
_MAY_FAIL = re.compile(r"(?m)^.*(\|\| *(true|:|exit 0)|--exit-zero).*$")


def _package_scripts(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    yield from map(Script, scripts_called(survey, words).values())


def _shell_file(survey: Survey, words: Sequence[str]) -> Iterator[Script]:
    files = (posixpath.normpath(word) for word in words[:2])
    texts = ((file, survey.text(file)) for file in files)
    yield from (Script(text) for file, text in texts if file.endswith(".sh") or re.match(r"#!.*sh\b", text))


_TASK_RUNNERS: dict[str, Callable[[Survey, Sequence[str]], Iterable[Script]]] = {
    **dict.fromkeys(RECIPE_FILES, recipe_scripts),
    **dict.fromkeys((*MANAGERS, "run-s", "run-p", "npm-run-all"), _package_scripts),
    **dict.fromkeys(("pre-commit", "prek"), hook_scripts),
    "tox": tox_scripts,
    "nox": nox_scripts,
    "hatch": hatch_scripts,
    "poe": poe_scripts,
}


def with_steps(survey: Survey, jobs: Iterable[Job]) -> Survey:
    """Return the survey with the steps of these jobs and of pre-commit, or of the usual tasks if no job tests."""
    steps = [
        step for job in jobs for script in job.scripts for step in _steps(survey, script, AutomationStep(()), set())
    ]
    has_ci = any(map(runs_tests, steps))
    others = [*([] if has_ci else [_WITHOUT_CI]), *(["pre-commit run"] if survey.find(CONFIG) else [])]
    steps += _steps(survey, Script("\n".join(others)), AutomationStep(()), set())
    return replace(survey, steps=sorted(steps, key=lambda step: bool(_UNUSUAL_JOB.search(step.job))), has_ci=has_ci)


def runs_tests(step: AutomationStep) -> bool:
    return bool(_TEST_COMMAND.search(" ".join(step.words[:3]))) and not _ONLY_NAMES_TESTS.fullmatch(step.words[0])


def _steps(
    survey: Survey, script: Script, caller: AutomationStep, followed: set[tuple[str, str, str]]
) -> Iterator[AutomationStep]:
    """Yield each command of a script, then the same without its launcher, then whatever task it calls."""
    job, env = (
        " > ".join(dict.fromkeys(filter(None, [*caller.job.split(" > "), script.job]))),
        {**caller.env, **script.env},
    )
    for command in commands_in(_MAY_FAIL.sub("", script.text.replace("\\\n", " "))):
        folder = posixpath.normpath(posixpath.join(caller.folder, script.folder, command.folder))
        step = AutomationStep(command.words, folder, job, env)
        yield step
        while (words := _launched(step.words)) != step.words:
            yield (step := replace(step, words=words))
        if (call := (job, folder, step.text)) not in followed:
            followed.add(call)
            here = survey if folder == "." else survey.inside(folder)
            for called in _TASK_RUNNERS.get(step.words[0], _shell_file)(here, step.words):
                yield from _steps(survey, called, step, followed)


def _launched(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return a command without one launcher such as `uv run`, or without the path of its virtual environment."""
    if "/" in words[0] and re.search(r"(venv|VENV|env|node_modules|\$\w+)/\.?(bin/)?[\w.-]+$", words[0]):
        return (posixpath.basename(words[0]), *words[1:])
    found = _LAUNCHER.match(" ".join(word.replace(" ", "_") for word in words))
    return (words[found[0].count(" ") :] if found else words) or words
