"""Defines a run: one command's work in a checkout, from taking its lock to its last event."""

from dataclasses import dataclass, field

from ralphkit.agents.recording import Recorder
from ralphkit.agents.roster import Roster
from ralphkit.events import Emit, WaitEnded, Waiting
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.side_workspaces import SIDE_SUFFIXES
from ralphkit.run.steering import Steering
from ralphkit.session.budget import Budget
from ralphkit.system.git.holding import release_objects
from ralphkit.system.git.repository import Repository
from ralphkit.system.process.halt import POLL_SECONDS, Halt
from ralphkit.system.state.control import Control, Request
from ralphkit.system.state.folder import StateFolder
from ralphkit.verify.gates.baseline import Baseline
from ralphkit.verify.gates.green_results import GreenResults
from ralphkit.workspace.homes import note_sizes
from ralphkit.workspace.workspace import Workspace, cache_folder


@dataclass
class Run:
    """Holds what all jobs of a run share. What each has for itself is in `Job`."""

    repository: Repository
    state: StateFolder
    control: Control
    steering: Steering
    budget: Budget
    halt: Halt
    emit: Emit
    roster: Roster
    recorder: Recorder | None
    job_count: int
    baseline: Baseline = field(init=False)
    # This is the run's last line, if it ends with exit 0.
    closing_words: str = ""
    _workspaces: dict[int, Workspace] = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.baseline = Baseline(GreenResults(self.repository))

    def is_news(self, text: str) -> bool:
        """Say whether this is the first time that the run has something to say in these words."""
        is_first = bool(text) and text not in self._told
        self._told.add(text)
        return is_first

    def workspace_of(self, job: int) -> Workspace:
        if job not in self._workspaces:
            self._workspaces[job] = Workspace(self.repository, job, self.halt)
        return self._workspaces[job]

    @property
    def kept_work(self) -> KeptWork:
        return KeptWork(self.repository, self.steering.branch, self.steering.project.plan.path)

    def release_workspaces(self) -> None:
        """Clear away their services, note their sizes, and let git prune what only the workspaces have needed."""
        for workspace in self._workspaces.values():
            workspace.services.stop()
        if self._workspaces:
            release_objects(self.repository, cache_folder(self.repository.root).name, but=SIDE_SUFFIXES.values())
            note_sizes([workspace.home for workspace in self._workspaces.values()], self.budget.seconds)

    @property
    def is_paused(self) -> bool:
        return self.control.request() == Request.PAUSE

    def wait_while_paused(self) -> None:
        """Wait out a pause. Call it before reading the steering files, since people pause in order to edit them."""
        if not self.is_paused:
            return
        self.emit(Waiting("paused. `ralphkit resume` goes on.", None))
        while self.is_paused:
            self.budget.check()
            self.halt.sleep(POLL_SECONDS)
        self.emit(WaitEnded())
