"""One run, as its jobs and their sessions see it."""

import dataclasses
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from ralphkit.agents.recording import Recorder
from ralphkit.agents.registry import Agents
from ralphkit.build.attempt import Order, Outcome
from ralphkit.events import Emit, Event, Waiting
from ralphkit.project.project import Project
from ralphkit.run.steering import Steering
from ralphkit.session.budget import Budget, Spent
from ralphkit.session.meter import JobMeter
from ralphkit.session.sessions import Sessions
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.halt import POLL_SECONDS, Halt
from ralphkit.system.state.control import Control, Request
from ralphkit.system.state.folder import StateFolder
from ralphkit.verify.gates.baseline import Baseline
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.workspace import Workspace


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
