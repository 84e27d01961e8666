"""Tells what the gates' reports say of the tests, and how a gate that has no report can get one."""

from collections.abc import Sequence

from ralphkit.commands.doctor.findings import CheckState, Findings
from ralphkit.commands.init.presets import detect, has_report, reporting_form, survey_of, toolchain_for
from ralphkit.commands.init.scaffold import yaml_scalar
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.system.git.repository import Repository
from ralphkit.text import clip, listing
from ralphkit.verify.gates.gate_commands import is_a_linter
from ralphkit.verify.gates.gate_run import GateRun, errors_of, for_files, run_gate
from ralphkit.verify.gates.judging_files import JudgingFiles
from ralphkit.verify.reports.cases import CaseOutcome
from ralphkit.verify.reports.tally import SKIP_REMEDY, tally, why_tests_skip
from ralphkit.workspace.commands import Commands

WORKSPACE_REMEDY = f"If it passes in your checkout, see `setup`, `copy` and `sandbox` in {SETTINGS_FILE}."


def missing_reports(runs: Sequence[GateRun], repository: Repository, settings: Settings) -> Findings:
    """Warn of each test gate that has no report. If its test runner is known, give the settings for one."""
    if not (gates := [run.gate for run in runs if run.cases is None and not is_a_linter(run.gate)]):
        return
    survey = survey_of(repository, settings)
    # A script or a Makefile hides its runner, but the project may have only one.
    usual = list(filter(has_report, toolchain_for(survey, detect(survey)).gates))
    for gate in gates:
        remedy = "Have the runner write JUnit to $RALPHKIT_JUNIT, or print TAP and set `output: tap`."
        if better := reporting_form(gate, survey) or (usual[0] if len(usual) == 1 else None):
            keys = {"run": better.run, "output": better.output, "junit": better.junit}
            remedy = "This gives one:" + "".join(f"\n  {key}: {yaml_scalar(it)}" for key, it in keys.items() if it)
        problem = f"With no report of each test from `{gate.title}`, the ratchet is off: a test could be skipped."
        yield CheckState.WARNING, f"{problem} {remedy}"


def faults_of_only(commands: Commands, runs: Sequence[GateRun]) -> Findings:
    """Try each gate's `only` on one file of passing tests, and warn if those tests do not pass that way."""
    workspace = commands.workspace
    for run in (run for run in runs if run.gate.only and not run.failure):
        cases = run.cases or ()
        files = JudgingFiles(workspace.repository, commands.settings, run.gate, workspace.tree, [], (), cases)
        passing = (case for case in cases if case.outcome == CaseOutcome.PASSED and len(files.files_of(case)) == 1)
        if case := next(passing, None):
            alone = run_gate(commands, for_files(run.gate, file := files.files_of(case)))
            if alone.failure or case.id not in {each.id for each in alone.cases or ()}:
                problem = clip(alone.failure.detail, 1000) if alone.failure else f"It does not report {case.id}."
                yield (
                    CheckState.WARNING,
                    f"The `only` of `{run.gate.title}` fails for {file[0]}:\n{problem}\nCorrect it, or remove it.",
                )


def results_of(run: GateRun) -> Findings:
    """Yield what a gate's report says: the counts, the errors of the first tests that fail, and why tests skip."""
    if not run.cases:
        return
    counts = f"`{run.gate.title}`: {tally(run.cases)}."
    if run.failing:
        names = listing([case.id for case in run.failing])
        yield (
            CheckState.FAILED,
            f"{counts} Tests fail in a fresh workspace: {names}.\n{errors_of(run)}\n{WORKSPACE_REMEDY}",
        )
    if reasons := why_tests_skip(run.cases):
        yield CheckState.WARNING, f"{counts} They skip: {reasons}.\n{SKIP_REMEDY}"
    elif not run.failure:
        yield CheckState.OK, counts
