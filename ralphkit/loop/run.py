"""What `plan` and `build` share: one run, from its first event to its last."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock

from msgspec.structs import asdict, replace

from ralphkit.agents.recording import Recorder
from ralphkit.errors import Exit, RalphkitError
from ralphkit.events import Emit, Event, Notice, Remark, RunFinished, RunStarted
from ralphkit.loop.baseline import Baseline
from ralphkit.loop.budget import Budget
from ralphkit.loop.commands import Commands
from ralphkit.loop.recovery import recover
from ralphkit.loop.sessions import Sessions
from ralphkit.loop.steering import Steering, Validate, current_branch
from ralphkit.project.confinement import describe_sandbox, gaps_of, sandbox_for
from ralphkit.project.overrides import Overrides
from ralphkit.project.plan_checks import plan_warnings
from ralphkit.project.project import Project
from ralphkit.system.repository import Repository
from ralphkit.system.state import StateFolder
from ralphkit.system.workspace import Workspace
from ralphkit.text import listing


@dataclass
class Run:
    repository: Repository
    steering: Steering
    workspace: Workspace
    sessions: Sessions
    budget: Budget
    emit: Emit
    baseline: Baseline = field(default_factory=Baseline)
    closing_words: str = ""

    def commands(self, project: Project) -> Commands:
        return Commands(self.workspace, project.settings, self.emit)


@contextmanager
def open_run(
    command: str,
    repository: Repository,
    overrides: Overrides,
    listener: Emit,
    validate: Validate,
    commits: bool = True,
    uses_agent: bool = True,
) -> Iterator[Run]:
    """Whatever can be found wrong for free is raised before the run starts."""
    state = StateFolder(repository.root)

    remarks: dict[str, None] = {}
    one_at_a_time = RLock()

    def emit(event: Event) -> None:
        with one_at_a_time:
            if isinstance(event, Remark):
                remarks[str(event)] = None
            state.record(event)
            listener(event)

    recovered = recover(repository)
    project = Project.load(repository, overrides)
    validate(project)
    sandbox_for(project.settings, repository.root)
    if commits or not repository.head():
        current_branch(repository)
    budget = Budget(project.settings.limits, emit)
    steering = Steering(repository, project, overrides, budget, emit)
    workspace = Workspace(repository)
    sessions = Sessions(project, workspace, budget, emit, Recorder(overrides.record) if overrides.record else None)
    run = Run(repository, steering, workspace, sessions, budget, emit)
    agent_detail, gaps = (sessions.agent.describe(), sessions.agent.unconfined()) if uses_agent else ("not needed", ())

    def finish(code: Exit, message: str) -> None:
        counts, seconds = steering.project.plan.counts, round(budget.seconds, 3)
        used = budget.iterations, budget.tokens, budget.cost
        emit(RunFinished(code.value, message, counts, *used, seconds, list(remarks)))

    with state.locked():
        try:
            announce(command, repository, project, agent_detail, gaps, emit)
            if recovered:
                emit(Notice(recovered))
            yield run
        except KeyboardInterrupt:
            finish(Exit.INTERRUPTED, "Interrupted.")
            raise
        except Exception as error:
            finish(error.exit_code if isinstance(error, RalphkitError) else Exit.ERROR, str(error))
            raise
        finish(Exit.DONE, run.closing_words)


def announce(
    command: str,
    repository: Repository,
    project: Project,
    agent_detail: str,
    agents_gaps: Sequence[str],
    emit: Emit,
    dry_run: bool = False,
) -> None:
    settings, sandbox = project.settings, sandbox_for(project.settings, repository.root)
    gates = [gate.title for gate in settings.gates]
    in_force = ((name, value) for name, value in asdict(settings.limits).items() if value)
    limits = {name: float(value) if isinstance(value, float) else value for name, value in in_force}
    agent, confinement = (settings.agent, agent_detail), describe_sandbox(settings, sandbox)
    emit(RunStarted(command, repository.branch(), *agent, gates, limits, project.plan.counts, dry_run, confinement))
    gaps = [*gaps_of(settings, sandbox, repository.root), *(agents_gaps if sandbox.confines else ())]
    for warning in (*gaps, *_warnings(command, repository, project)):
        emit(Notice(warning))


def _warnings(command: str, repository: Repository, project: Project) -> Iterator[str]:
    settings = project.settings
    if settings.review and command == "loop":
        yield "`review` holds for `build` alone, since here there is no item to judge a change by."
    if settings.hooks:
        yield "`hooks` has no effect in this version."
    if settings.command and settings.agent == "anthropic":
        yield "`command` is not used, since the agent is `anthropic`. Set `agent: command` to use it."
    if missing := [
        name for name in settings.copy if not replace(settings, copy=(name,)).files_to_copy(repository.root)
    ]:
        yield f"`copy` names what is not there: {listing(missing)}."
    if command == "drift":  # It reads the checkout as it stands, and commits nothing.
        return
    if private := [path for path in repository.status().uncommitted if not project.is_steering(path)]:
        yield f"Agents will not see your uncommitted {listing(private, 3)}."
    if not repository.has_identity:
        yield "Git does not know who you are, so commits are by `ralphkit`. Set `user.name` and `user.email` in git."
    yield from plan_warnings(project.plan)
