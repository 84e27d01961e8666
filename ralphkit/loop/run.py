"""What `plan` and `build` share: one run, from its first event to its last."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from ralphkit.agents.recording import Recorder
from ralphkit.agents.registry import Agents
from ralphkit.errors import Exit, LimitReached, RalphkitError
from ralphkit.events import Emit, Event, Notice, RunFinished, Waiting
from ralphkit.loop.announcing import announce
from ralphkit.loop.attempt import Order, Outcome
from ralphkit.loop.baseline import Baseline
from ralphkit.loop.budget import STOPPED, Budget, Spent
from ralphkit.loop.commands import Commands
from ralphkit.loop.hooks import Hooks
from ralphkit.loop.meter import JobMeter
from ralphkit.loop.recovery import recover
from ralphkit.loop.reporting import Reporting
from ralphkit.loop.sessions import Sessions
from ralphkit.loop.steering import Steering, Validate, current_branch
from ralphkit.project.confinement import sandbox_for
from ralphkit.project.overrides import Overrides
from ralphkit.project.project import Project
from ralphkit.system.control import Control, Request
from ralphkit.system.halt import POLL_SECONDS, Halt
from ralphkit.system.repository import Repository
from ralphkit.system.state import StateFolder
from ralphkit.system.workspace import Workspace

_WITH_JOBS = ("plan", "build")
_ANSWERS = {
    Request.STOP_NOW: "Stopping now, and keeping the work so far.",
    Request.STOP: "Stopping after the current attempts.",
    Request.PAUSE: "Pausing after the current attempts.",
    None: "Resumed.",
}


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
    control: Control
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

    @property
    def is_paused(self) -> bool:
        return self.control.request() == Request.PAUSE

    def wait_while_paused(self) -> None:
        """Before the steering files are read for a session, since people pause in order to edit them."""
        if self.is_paused:
            self.emit(Waiting("paused. `ralphkit resume` goes on.", None))
        while self.is_paused:
            self.budget.check()
            self.halt.sleep(POLL_SECONDS)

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
    get_ready: Callable[[Repository], None] | None = None,
) -> Iterator[Run]:
    """Whatever can be found wrong for free is raised before the run starts. `get_ready` may switch the branch."""
    state = StateFolder(repository.root)
    emit = Reporting(state, listener)
    recovered = recover(repository)
    if get_ready:
        with state.locked():
            get_ready(repository)
    project = Project.load(repository, overrides)
    validate(project)
    sandbox_for(project.settings, repository.root)
    if commits or not repository.head():
        current_branch(repository)
    control, halt, agents = Control(state), Halt(), Agents(repository.root)
    budget = Budget(project.settings.limits, control.is_stopping)
    steering = Steering(repository, project, overrides, budget, halt, emit)
    emit.hooks = Hooks(repository.root, lambda: steering.project.settings, emit)
    recorder = Recorder(overrides.record) if overrides.record else None
    jobs = (project.settings.jobs or (cluster.size if cluster else 1)) if command in _WITH_JOBS else 1
    run = Run(repository, state, control, steering, budget, halt, agents, recorder, jobs, cluster, emit)
    agent = agents.under(project.settings) if uses_agent and not cluster else None
    agent_detail = agent.describe() if agent else "on the workers, each with its own key" if cluster else "not needed"

    def hear(request: Request | None) -> None:
        emit(Notice(_ANSWERS[request]))
        if request == Request.STOP_NOW:
            halt.set(LimitReached(STOPPED))

    def finish(code: Exit, message: str) -> None:
        counts, seconds = steering.project.plan.counts, round(budget.seconds, 3)
        used = budget.iterations, budget.tokens, budget.cost
        emit.finish(RunFinished(code.value, message, counts, *used, seconds))

    with state.locked():
        try:
            address, gaps = cluster.address if cluster else None, agent.unconfined() if agent else ()
            announce(command, repository, project, agent_detail, gaps, emit, jobs=jobs, cluster=address)
            if recovered:
                emit(Notice(recovered))
            with control.listening(hear):
                yield run
        except KeyboardInterrupt:
            finish(Exit.INTERRUPTED, "Interrupted.")
            raise
        except Exception as error:
            finish(error.exit_code if isinstance(error, RalphkitError) else Exit.ERROR, str(error))
            raise
        finish(Exit.DONE, run.closing_words)
