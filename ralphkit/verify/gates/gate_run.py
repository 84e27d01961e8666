"""Runs a gate, and reads its exit code together with its report of each test."""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as with_changes

from ralphkit.events import Remark
from ralphkit.project.settings.keys import Gate
from ralphkit.project.settings.values import Duration
from ralphkit.system.git.repository import Change
from ralphkit.system.process.clock import awake_seconds
from ralphkit.text import clip, listing
from ralphkit.verify.gates.gate_commands import folder_of, runs_tests
from ralphkit.verify.reports.cases import BadReport, Case, CaseOutcome
from ralphkit.verify.reports.reading import Report
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.starting_files import StartingFiles

_MOST_MESSAGES, _MOST_LINES_OF_AN_ERROR = 3, 15


@dataclass(frozen=True)
class GateRun:
    gate: Gate
    # This says what was wrong with the command or its report, such as an exit code other than 0.
    fault: Failure | None
    # These are the tests in the report, or None without a report that can be trusted.
    cases: tuple[Case, ...] | None = None
    seconds: float = field(default=0, compare=False)
    # This is true for a result that an earlier run has kept. It may no longer hold, as when a tool has been upgraded.
    is_recalled: bool = False

    @property
    def failing(self) -> list[Case]:
        return [case for case in self.cases or () if case.is_failing]

    @property
    def failure(self) -> Failure | None:
        """Return why the gate is red, or None. A pass takes both an exit code of 0 and a clean report."""
        return self.blame(self.failing) if self.failing else self.fault

    def blame(self, cases: Sequence[Case]) -> Failure:
        """Return a failure that names these tests, with the gate's output and the first few of their messages."""
        kind = (
            FailureKind.COMPILE if any(case.outcome == CaseOutcome.UNCOLLECTED for case in cases) else FailureKind.TEST
        )
        output = [clip(self.fault.detail, 3000)] if self.fault else []
        messages = [f"{case.id}:\n{case.message}".rstrip() for case in cases[:_MOST_MESSAGES]]
        reason = f"the gate `{self.gate.title}` fails {listing([case.id for case in cases])}"
        return Failure("gate", reason, "\n\n".join([*output, *messages]), kind)


def cases_of(*runs: GateRun | None) -> list[Case]:
    """Return the tests of these runs. A run that is None, or that has no report, adds none."""
    return [case for run in runs if run for case in run.cases or ()]


def errors_of(run: GateRun) -> str:
    """Return the first few different messages of the failing tests, and the gate's output if they say little."""
    firsts: dict[str, str] = {}
    for case in run.failing:
        firsts.setdefault(case.message, case.id)
    errors = [f"{id}:\n{clip(message, 800)}" for message, id in firsts.items() if message][:_MOST_MESSAGES]
    # Some reports have no message, and Node's has no more than `test failed` for a file that does not load.
    if run.fault and any("\n" not in message for message in firsts):
        output, first = run.fault.detail, run.failing[0]
        if not first.message and first.id in output:  # The ends of a long output have only the tests that pass.
            output = "\n".join(output[output.index(first.id) :].splitlines()[:_MOST_LINES_OF_AN_ERROR])
        errors.append(clip(output, 2000))
    return "\n".join(errors)


def run_gate(commands: Commands, gate: Gate, reported_before: bool = False) -> GateRun:
    """Run a gate once. With `reported_before`, a missing report is a fault even if the gate names none."""
    report = Report(gate, commands.workspace)
    kind = FailureKind.TEST if runs_tests(gate) else FailureKind.LINT
    shell = commands.shell(gate.network).with_env(report.variables)
    started = awake_seconds()
    fault = commands.run("gate", gate.title, gate.run, kind, shell, report if gate.output else None)
    run = GateRun(gate, fault, seconds=awake_seconds() - started)
    if not (reported_before or report.is_expected) or (fault and fault.kind == FailureKind.TIMEOUT):
        return run
    try:
        return replace(run, cases=report.cases())
    except BadReport as bad:
        fault = fault or Failure("gate", f"the gate `{gate.title}` passed", kind=FailureKind.TEST)
        return replace(run, fault=with_changes(fault, reason=f"{fault.reason}, but {bad}"))


def run_gate_within(commands: Commands, gate: Gate, seconds: float, reported_before: bool = False) -> GateRun:
    """Run a gate on code that has been broken on purpose and may hang, for no longer than `seconds`."""
    limits = commands.settings.limits
    limits = with_changes(limits, gate=min(limits.gate, Duration(f"{max(seconds, 0.1):f}s")))
    return run_gate(replace(commands, settings=with_changes(commands.settings, limits=limits)), gate, reported_before)


def for_files(gate: Gate, files: Iterable[str]) -> Gate:
    """Return a gate that runs just these test files, or the gate itself if it has no `only`.

    The paths start at the project's root. The command gets them from the folder that it changes to.
    """
    if not gate.only:
        return gate
    folder = folder_of(with_changes(gate, run=gate.only)) or "."
    paths = (posixpath.relpath(file, folder) for file in files)
    words = shlex.join(f"./{path}" if path.startswith("-") else path for path in paths)
    return with_changes(gate, name=gate.title, run=gate.only.replace("{files}", words), only=None)


def run_with_one_retry(
    commands: Commands,
    gate: Gate,
    before: GateRun | None,
    objection: Callable[[GateRun], Failure | None],
    change: Change,
) -> GateRun:
    """Run a gate. If `objection` finds a failure in its tests, run them again on the same files before that counts.

    `before` is the gate's last result, and `change` is what the workspace holds.
    """
    reported_before = bool(before and before.cases)
    if not runs_tests(gate):
        return run_gate(commands, gate, reported_before)
    starting_files = StartingFiles(commands, change)
    first = run_gate(commands, gate, reported_before)
    failure = objection(first)
    if not failure or (failure.kind in (FailureKind.TIMEOUT, FailureKind.COMPILE) and not first.cases):
        return first
    starting_files.restore()
    combined, flaky = _combine_runs(first, run_gate(commands, gate, reported_before), before)
    if before and objection(combined):  # The next attempt must not pass on what this one has left.
        starting_files.remove_new_ones()
    if flaky:
        commands.emit(Remark("flaky", None, f"Flaky, since two runs of one tree differ: {listing(flaky)}"))
    return combined


def _combine_runs(first: GateRun, second: GateRun, before: GateRun | None) -> tuple[GateRun, list[str]]:
    """Combine two runs of one tree, and also return the names of what was flaky.

    A test that `before` has gets the better of its two results, and a new one the worse.
    """
    if first.cases is None or second.cases is None:
        return second, [f"the gate `{first.gate.title}`"] if first.failure and not second.failure else []
    one, other, known = _by_id(first.cases), _by_id(second.cases), _by_id(cases_of(before))
    cases, flaky = [], []
    for id in one.keys() & other.keys():
        worse, better = sorted((one[id], other[id]), key=count_passed)
        flaky += [id] * (count_passed(worse) != count_passed(better))
        cases += better if id in known or not known else worse
    # Some ids change in every run. Such a test stands in for a known one of the same file that neither run has.
    missing = [case for id in known.keys() - one.keys() - other.keys() for case in known[id]]
    for case in (case for id in other.keys() - one.keys() for case in other[id]):
        replaced = next((each for each in missing if each.place == case.place and case.id not in known), None)
        cases.append(replace(case, id=missing.pop(missing.index(replaced)).id) if replaced else case)
    is_explained = all(run.failing or not run.fault for run in (first, second)) or not (first.fault and second.fault)
    fault = None if is_explained and not any(case.is_failing for case in cases) else second.fault or first.fault
    return replace(first, fault=fault, cases=tuple(sorted(cases, key=lambda case: case.id))), sorted(flaky)


def _by_id(cases: Iterable[Case]) -> dict[str, list[Case]]:
    by_id = defaultdict(list)
    for case in cases:
        by_id[case.id].append(case)
    return by_id


def count_passed(cases: Iterable[Case]) -> int:
    """Count the tests that passed."""
    return sum(case.outcome == CaseOutcome.PASSED for case in cases)
