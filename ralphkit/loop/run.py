"""What `plan` and `build` share: one run, from its first event to its last."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, Protocol

from msgspec.structs import asdict, replace

from ralphkit.agents.recording import Recorder
from ralphkit.agents.registry import Agents
from ralphkit.errors import Exit, LimitReached, RalphkitError
from ralphkit.events import Emit, Event, Notice, Remark, RunFinished, RunStarted
from ralphkit.loop.attempt import Order, Outcome
from ralphkit.loop.baseline import Baseline
from ralphkit.loop.budget import STOPPED, Budget, Spent
from ralphkit.loop.commands import Commands
from ralphkit.loop.meter import JobMeter
from ralphkit.loop.recovery import recover
from ralphkit.loop.sessions import Sessions
from ralphkit.loop.steering import Steering, Validate, current_branch
from ralphkit.project.confinement import describe_sandbox, gaps_of, sandbox_for
from ralphkit.project.overrides import Overrides
from ralphkit.project.plan_checks import plan_warnings
from ralphkit.project.project import Project
from ralphkit.system.control import listening_for_stop
from ralphkit.system.halt import Halt
from ralphkit.system.repository import Repository
from ralphkit.system.state import StateFolder
from ralphkit.system.workspace import Workspace
from ralphkit.text import listing

_WITH_JOBS = ("plan", "build")


class Cluster(Protocol):
    """Other machines, which take over the attempts."""

    address: str
    size: int

    def attempt(self, order: Order, run: "Run") -> Outcome: ...


@dataclass
class Run:
    """As one of its jobs sees it. While all are idle, the run itself works in the first one's workspace."""

    repository: Repository
    state: StateFolder
    steering: Steering
    budget: Budget
    halt: Halt
    agents: Agents
    recorder: Recorder | None
    jobs: int
    cluster: Cluster | None
    emit: Emit
    job: int = 1
    item_so_far: Spent | None = None
    baseline: Baseline = field(default_factory=Baseline)
    workspaces: dict[int, Workspace] = field(default_factory=dict)
    closing_words: str = ""

    def __post_init__(self) -> None:
        if self.job not in self.workspaces:
            self.workspaces[self.job] = Workspace(self.repository, self.job, self.halt)
        self.workspace = self.workspaces[self.job]
        self.meter = JobMeter(self.budget, self.emit, self.halt, self.item_so_far)
        self.sessions = Sessions(self.agents, self.workspace, self.meter, self.emit, self.state, self.recorder)

    @property
    def landing_job(self) -> int:
        """With several jobs it is one more, so that none has to wait for it."""
        return 0 if self.jobs > 1 else 1

    def in_job(self, job: int, item_so_far: Spent | None = None) -> "Run":
        def emit(event: Event) -> None:
            self.emit(replace(event, job=job) if self.jobs > 1 else event)

        return dataclasses.replace(self, job=job, item_so_far=item_so_far, emit=emit)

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
    cluster: Cluster | None = None,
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
    budget, halt, agents = Budget(project.settings.limits), Halt(), Agents(repository.root)
    steering = Steering(repository, project, overrides, budget, halt, emit)
    recorder = Recorder(overrides.record) if overrides.record else None
    jobs = (project.settings.jobs or (cluster.size if cluster else 1)) if command in _WITH_JOBS else 1
    run = Run(repository, state, steering, budget, halt, agents, recorder, jobs, cluster, emit)
    agent = agents.under(project.settings) if uses_agent and not cluster else None
    agent_detail = agent.describe() if agent else "on the workers, each with its own key" if cluster else "not needed"

    def stop(now: bool) -> None:
        budget.is_stopping = True
        emit(Notice("Stopping now, and keeping the work so far." if now else "Stopping after the current attempts."))
        if now:
            halt.set(LimitReached(STOPPED))

    def finish(code: Exit, message: str) -> None:
        counts, seconds = steering.project.plan.counts, round(budget.seconds, 3)
        used = budget.iterations, budget.tokens, budget.cost
        emit(RunFinished(code.value, message, counts, *used, seconds, list(remarks)))

    with state.locked():
        try:
            address, gaps = cluster.address if cluster else None, agent.unconfined() if agent else ()
            announce(command, repository, project, agent_detail, gaps, emit, jobs=jobs, cluster=address)
            if recovered:
                emit(Notice(recovered))
            with listening_for_stop(state, stop):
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
    **more: Any,
) -> None:
    """`more` are further keys of `run_started`."""
    settings, sandbox = project.settings, sandbox_for(project.settings, repository.root)
    gates = [gate.title for gate in settings.gates]
    in_force = ((name, value) for name, value in asdict(settings.limits).items() if value)
    limits = {name: float(value) if isinstance(value, float) else value for name, value in in_force}
    agent, confinement = (settings.agent, agent_detail), describe_sandbox(settings, sandbox)
    emit(
        RunStarted(
            command, repository.branch(), *agent, gates, limits, project.plan.counts, sandbox=confinement, **more
        )
    )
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
