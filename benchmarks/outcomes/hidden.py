"""Runs a round's hidden tests on a copy of a project, in the sandbox that the agent's commands had."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from ralphkit.project.settings.loading import load_settings
from ralphkit.sandbox.choice import listed_variables, paths_in, programs_for, sandbox_for
from ralphkit.sandbox.policy import Policy
from ralphkit.sandbox.shell import Shell
from ralphkit.sandbox.variables import confined
from ralphkit.verify.reports.cases import BadReport, CaseOutcome, Origin
from ralphkit.verify.reports.junit import read_junit
from ralphkit.verify.reports.tap import read_tap


@dataclass(frozen=True)
class HiddenResult:
    passed: int = 0
    # These are the names of the tests that failed or were skipped.
    not_passed: tuple[str, ...] = ()
    # This says why the counts are missing or cannot be trusted. It completes the words "the hidden tests …".
    problem: str | None = None

    @property
    def total(self):
        return self.passed + len(self.not_passed)

    @property
    def all_pass(self):
        return not (self.problem or self.not_passed)

    def __str__(self):
        return f"{self.passed}/{self.total}{', incomplete' if self.problem else ''}" if self.total else "no result"


def run_hidden_tests(task, number, settings, copy_project_to, log):
    """Return the result of the round's tests, and write their output to `log`."""
    with TemporaryDirectory(prefix="outcomes-hidden-") as name:
        top = Path(name).resolve() / "run"
        (top / "hidden").mkdir(parents=True)
        task.lay_out("hidden", number, top / "hidden")
        copy_project_to(top / "project")
        variables = {"PROJECT": top / "project", "JUNIT": top / "junit.xml", "PYTHON": sys.executable, "ROUND": number}
        shell = _shell(task, settings, top).with_env({key: str(value) for key, value in variables.items()})
        # A shell keeps only the ends of a long output, and every line of TAP counts.
        finished = shell.run(f"exec > ../stdout.txt\n{task.tests.run}", timeout=task.tests.timeout)
        printed = (top / "stdout.txt").read_text(errors="replace") if (top / "stdout.txt").exists() else ""
        log.write_text(printed + finished.output)
        if finished.timeout:
            return HiddenResult(problem=finished.timeout)
        try:
            return _judge(_cases(task, top, printed), finished)
        except BadReport as bad:
            return HiddenResult(problem=str(bad))


def _shell(task, settings, top):
    """Return a shell with none of the user's keys, since the tests run code that an agent wrote."""
    start = task.folder / "start"
    loaded = load_settings(start, text=yaml.safe_dump(settings))
    wanted, sandbox = loaded.sandbox, sandbox_for(loaded, start)
    env = confined(os.environ, wanted.network) | listed_variables(wanted.env)
    read = (*programs_for(sandbox, top, [sys.executable]), *paths_in(wanted.read, start))
    return Shell(sandbox, Policy(top / "hidden", top.parent / "scratch", env, wanted.network, read, {top: top}))


def _cases(task, top, printed):
    origin = Origin(top / "hidden")
    if task.tests.report == "tap":
        return list(read_tap(printed, origin))
    return list(read_junit(top / "junit.xml", origin)) if (top / "junit.xml").is_file() else []


def _judge(cases, finished):
    unloaded = [case.id for case in cases if case.outcome == CaseOutcome.UNCOLLECTED]
    not_passed = tuple(case.id for case in cases if case.outcome in (CaseOutcome.FAILED, CaseOutcome.SKIPPED))
    problem = None
    if unloaded:
        problem = f"could not load {', '.join(unloaded)}"
    elif not cases:
        problem = f"{finished.verdict} and reported no test"
    elif not (finished.passed or not_passed):
        problem = f"{finished.verdict}, though no test failed"
    return HiddenResult(sum(case.outcome == CaseOutcome.PASSED for case in cases), not_passed, problem)
