"""Runs the checks of `doctor` in their order. No session runs."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ralphkit.agents.clis import installed_clis
from ralphkit.agents.clis.agent import CliAgent
from ralphkit.agents.command import CommandAgent
from ralphkit.agents.protocol import Agent
from ralphkit.agents.roster import Roster, settings_of_others
from ralphkit.commands.doctor.commits import check_commits
from ralphkit.commands.doctor.findings import Check, CheckState, Findings
from ralphkit.commands.doctor.installers import hidden_installer_settings
from ralphkit.commands.doctor.isolation import check_isolation
from ralphkit.commands.doctor.reports import WORKSPACE_REMEDY, faults_of_only, missing_reports, results_of
from ralphkit.errors import RalphkitError
from ralphkit.project.plan.checks import require_no_problems
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.settings.overrides import Overrides
from ralphkit.run.branch import current_branch
from ralphkit.run.side_workspaces import side_workspace
from ralphkit.sandbox.choice import describe_sandbox, gaps_of, sandbox_for
from ralphkit.system.git.command import Git
from ralphkit.system.git.repository import Change, Repository
from ralphkit.text import clip, listing, plural
from ralphkit.verify.gates.baseline import Baseline
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.steps.hooks.pre_commit import HOOK_REMEDY
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.shell import allowed_hosts
from ralphkit.workspace.workspace import Workspace

_OLDEST_GIT = (2, 32)


def examine(overrides: Overrides) -> Iterator[Check]:
    """Run the checks in order and yield their results. A check is skipped if one that it depends on has raised."""
    doctor = _Doctor(overrides, clean_up := ExitStack())
    # Each step has a name, a function, and the name of the step that it depends on.
    steps: list[tuple[str, Callable[[], Findings], str | None]] = [
        ("git", doctor.git, None),
        ("settings", doctor.settings, "git"),
        ("sandbox", doctor.sandbox, "settings"),
        ("agent", doctor.agent, "sandbox"),
        ("gates", doctor.gates, "sandbox"),
        ("commits", doctor.commits, "gates"),
        ("isolation", doctor.isolation, "gates"),
    ]
    causes: dict[str | None, str] = {}
    with clean_up:
        for name, step, needed in steps:
            if needed in causes:
                causes[name] = causes[needed]
                yield Check(name, CheckState.SKIPPED, f"Mend `{causes[needed]}` first.")
                continue
            try:
                yield from (Check(name, *finding) for finding in step())
            except RalphkitError as error:
                causes[name] = name
                yield Check(name, CheckState.FAILED, str(error))


class _Doctor:
    _repository: Repository
    _project: Project
    _runs: list[GateRun]
    _commands: Commands

    def __init__(self, overrides: Overrides, clean_up: ExitStack) -> None:
        self._overrides, self._clean_up = overrides, clean_up

    def git(self) -> Findings:
        version = Git(Path.cwd()).text("--version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
            raise RalphkitError(f"This is {version}. Install git 2.32 or newer.")
        self._repository = Repository.here()
        yield CheckState.OK, f"{version}, on {current_branch(self._repository)}"
        if not self._repository.has_identity:
            yield CheckState.WARNING, "Commits will be by `ralphkit`. Set `user.name` and `user.email` in git."

    def settings(self) -> Findings:
        project = self._project = Project.load(self._repository, self._overrides)
        require_no_problems(project, project.plan.items)
        counts = len(project.specs.files), len(project.plan.items), len(project.signs)
        yield CheckState.OK, listing(list(map(plural, counts, ("spec", "item", "sign"))))
        for name in (file.name for file in (project.plan_prompt, project.build_prompt) if file.is_outdated):
            yield CheckState.WARNING, f"{name} is an older ralphkit's, unedited. Delete it, and today's text is used."

    def sandbox(self) -> Findings:
        settings, root = self._project.settings, self._repository.root
        sandbox = sandbox_for(settings, root)
        if sandbox.confines or not sandbox.gaps:
            yield CheckState.OK, describe_sandbox(settings, sandbox)
        if sandbox.limits_hosts:
            yield CheckState.OK, f"Listed hosts: {', '.join(allowed_hosts(self._repository, settings)) or 'none'}"
            for purpose, theirs in settings_of_others(settings, root).items():
                yield CheckState.OK, f"For {purpose}: {', '.join(allowed_hosts(self._repository, theirs)) or 'none'}"
        yield from ((CheckState.WARNING, gap) for gap in gaps_of(settings, sandbox, root))
        yield from ((CheckState.WARNING, gap) for gap in hidden_installer_settings(self._workspace, settings))

    def agent(self) -> Findings:
        settings = self._project.settings
        others = [name for name in installed_clis() if name != settings.agent]
        choice = f"Also installed, for `agent:` in {SETTINGS_FILE}: {listing(others)}." if others else ""
        try:
            agents = Roster(self._repository.root).everyone(settings)
        except RalphkitError as error:
            raise RalphkitError(f"{error} {choice}".strip()) from None
        for purpose, agent in agents.items():
            yield from self._one_agent(agent, purpose, "" if purpose else choice)

    def _one_agent(self, agent: Agent, purpose: str, choice: str) -> Findings:
        """Check the main agent, whose `purpose` is empty, or that of a role, or the fallback."""
        settings = self._project.settings
        if isinstance(agent, CommandAgent) and (program := agent.missing_program()):
            remedy = f"Correct `command` in {SETTINGS_FILE}, or list where it is under `sandbox.read`."
            raise RalphkitError(f"A session would not find `{program}`. {remedy} {choice}".strip())
        yield (
            CheckState.OK,
            f"{purpose and f'For {purpose}, '}{agent.settings.agent}: {agent.describe()}. {choice}".strip(),
        )
        if isinstance(agent, CliAgent) and not agent.has_credential():
            yield CheckState.WARNING, f"No login or key of {agent.program}'s was found. {agent.how_to_log_in}"
        if sandbox_for(settings, self._repository.root).confines:
            yield from ((CheckState.WARNING, gap) for gap in agent.unconfined())

    def gates(self) -> Findings:
        project, gates = self._project, self._project.settings.gates
        if not gates:
            raise RalphkitError(f"There are none. Put your test command under `gates:` in {SETTINGS_FILE}.")
        commands = self._commands = Commands(self._workspace, project.settings, lambda _: None)
        commands.workspace.wipe()
        self._runs = Baseline().measure(commands, project, head := self._repository.head(), gates)
        commands.workspace.restore(Change.at(head))
        if hook := commands.hook("pre-commit"):
            yield CheckState.FAILED, f"In a fresh workspace {hook.reason}:\n{clip(hook.detail, 1000)}\n{HOOK_REMEDY}"
        if not any(run.failure for run in self._runs):
            yield CheckState.OK, f"Green in a fresh workspace: {listing([gate.title for gate in gates])}"
        for run in self._runs:
            yield from results_of(run)
        if red := list(filter(None, (run.failure for run in self._runs if not run.failing))):
            failure = Failure.of_all(red)
            raise RalphkitError(
                f"In a fresh workspace {failure.reason}:\n{clip(failure.detail, 2000)}\n{WORKSPACE_REMEDY}"
            )
        yield from missing_reports(self._runs, self._repository, project.settings)
        yield from faults_of_only(commands, self._runs)

    def commits(self) -> Findings:
        return check_commits(self._commands, self._project)

    def isolation(self) -> Findings:
        return check_isolation(self._commands, self._runs)

    @cached_property
    def _workspace(self) -> Workspace:
        """Return the doctor's own workspace, which is deleted after the last check."""
        workspace = self._clean_up.enter_context(side_workspace(self._repository, "doctor"))
        self._clean_up.callback(workspace.wipe)
        return workspace
