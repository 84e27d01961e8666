"""Finds out whether the gates test the workspace's code, by breaking that code and running them again.

First its functions are made to fail. Only a gate that misses that is run once more, on code that does not compile.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ralphkit.commands.doctor.findings import CheckState, Findings
from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.languages.failing_functions import has_grammar, with_failing_functions
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.text import listing
from ralphkit.verify.gates.gate_commands import files_named_by, folder_of, is_a_linter, judging_patterns, names_a_report
from ralphkit.verify.gates.gate_run import GateRun, count_passed, run_gate_within
from ralphkit.verify.reports.cases import CaseOutcome
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import FailureKind

_INVALID_IN_ANY_LANGUAGE = ")]} broken by ralphkit doctor\n"
_TEST_WORD = re.compile("|".join(ALL_LANGUAGES.test_words), re.IGNORECASE)
# With less of its code in languages that can be rewritten, a gate may be testing just the rest.
_LEAST_SHARE_WITH_A_GRAMMAR = 0.8
_SPARE_SECONDS, _MOST_SLOWDOWN = 60, 3


def check_isolation(commands: Commands, runs: Sequence[GateRun]) -> Findings:
    """Break the workspace's code, and say what the gates notice."""
    # A red gate in which no test passes cannot do worse.
    runs = [run for run in runs if not is_a_linter(run.gate) and (not run.failure or count_passed(run.cases or ()))]
    if not ((sources := _sources(commands)) and runs):
        yield CheckState.SKIPPED, "There is no source code with passing tests to try this on yet."
        return
    own = [path for path in sources if not matches(ALL_LANGUAGES.vendored, [path])]  # A test runner may be vendored.
    rewritten = {path for path in own if _make_functions_fail(commands, path)}
    # These gates notice the failing functions, and these miss them.
    noticing, missing = list[GateRun](), list[GateRun]()
    for run in (run for run in runs if not rewritten.isdisjoint(_code_of(run.gate, own))):
        after = _run_again(commands, run)
        if _does_no_worse(run, after):
            missing += [run] * _is_rewritable(_code_of(run.gate, own))
        elif not _failed_to_compile(after):
            noticing.append(run)
    for path in sources:
        commands.workspace.file(path).write_text(_INVALID_IN_ANY_LANGUAGE)
    others = [run for run in runs if run not in noticing]
    blind = [run for run in others if _does_no_worse(run, _run_again(commands, run))]
    # Beside a gate that tests, one such as `npm run build` is meant to do no more than compile.
    shallow = [run for run in missing if run not in blind and (_claims_to_test(run.gate) or not noticing)]

    if noticing:
        yield CheckState.OK, f"When the workspace's functions are made to fail, so does {_titles(noticing)}."
    if untried := [run for run in others if run not in blind and run not in missing]:
        yield (
            CheckState.OK,
            f"When the workspace's code does not compile, {_titles(untried)} fails, so that is the code it reads. "
            "Whether it also runs that code could not be tried.",
        )
    if shallow:
        yield (
            CheckState.WARNING,
            f"With every function in the workspace made to fail, {_titles(shallow)} still passed. It notices only code "
            "that does not compile or load, so wrong code would land. Have it run tests that call the code.",
        )
    if blind:
        yield (
            CheckState.FAILED if len(blind) == len(runs) else CheckState.WARNING,
            f"With every source file in the workspace broken, {_titles(blind)} still passed. It tests your "
            "checkout, an installed copy, or no code at all. Have `setup` install the project into an "
            "environment of the workspace's own, and name no path of your checkout in a gate.",
        )


def _sources(commands: Commands) -> list[str]:
    """Return the source files to break: not the tests, the build scripts or anything else that a gate needs to run."""
    settings, workspace = commands.settings, commands.workspace
    spared = [*judging_patterns(settings), *ALL_LANGUAGES.build_scripts]
    named = {path for gate in settings.gates for path in files_named_by(gate)}
    paths = (path for path in workspace.repository.blobs(workspace.tree) if is_source(path) and path not in named)
    regular = (path for path in paths if (file := workspace.path / path).is_file() and file.resolve() == file)
    return [path for path in regular if not matches(spared, [path])]


def _make_functions_fail(commands: Commands, path: str) -> bool:
    """Rewrite a file of the workspace, and say whether it had any function."""
    if not has_grammar(path) or commands.workspace.size_of(path) > MOST_BYTES:
        return False
    file = commands.workspace.file(path)
    old = file.read_bytes().decode(errors="replace")
    if (new := with_failing_functions(path, old)) != old:
        file.write_bytes(new.encode())
    return new != old


def _code_of(gate: Gate, sources: Iterable[str]) -> list[str]:
    """Return the sources that a gate is expected to test, which in a monorepo are those of one package."""
    if gate.paths:
        return [path for path in sources if matches(gate.paths, [path])]
    folder = folder_of(gate)
    return [path for path in sources if PurePosixPath(path).is_relative_to(folder)] or list(sources)


def _is_rewritable(paths: Sequence[str]) -> bool:
    return sum(map(has_grammar, paths)) >= _LEAST_SHARE_WITH_A_GRAMMAR * len(paths)


def _run_again(commands: Commands, before: GateRun) -> GateRun:
    """Run a gate, and give up early on one that hangs, as a test does that waits for a server which has failed."""
    return run_gate_within(commands, before.gate, _SPARE_SECONDS + _MOST_SLOWDOWN * before.seconds)


def _does_no_worse(before: GateRun, after: GateRun) -> bool:
    passes_as_many = count_passed(before.cases or ()) <= count_passed(after.cases or ())
    return not after.failure or bool(before.failure and passes_as_many)


def _failed_to_compile(run: GateRun) -> bool:
    """Say whether the rewritten code was refused before it ran, which shows nothing about the tests."""
    has_run = any(case.outcome == CaseOutcome.FAILED for case in run.cases or ())
    return bool(run.fault and run.fault.kind == FailureKind.COMPILE and not has_run)


def _claims_to_test(gate: Gate) -> bool:
    return names_a_report(gate) or bool(_TEST_WORD.search(f"{gate.name} {gate.run}"))


def _titles(runs: Iterable[GateRun]) -> str:
    return listing([f"`{run.gate.title}`" for run in runs])
