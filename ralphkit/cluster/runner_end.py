"""Implements the methods that a worker calls on the runner during an attempt."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any

from ralphkit.build.attempt import InterruptedAttempt, Order, Outcome
from ralphkit.cluster.calls import HungUp
from ralphkit.cluster.parcel import Parcel, pack_files
from ralphkit.events import Event, Notice, SessionStarted, Usage
from ralphkit.run.job import Job
from ralphkit.system.git.bundles import bundle, unbundle
from ralphkit.system.git.repository import Change
from ralphkit.workspace.workspace import cache_folder

_PIECE_BYTES = 8_000_000
_METER_METHODS = ("check", "dollars_left", "seconds_left", "hold", "held_for")
_STATE_METHODS = ("new_transcript", "transcribe")
# Any worker may call these: what one has spent and said counts even after another has taken over.
_METHODS_FOR_ANY_CALLER = ("claim", "charge", "transcribe")


class RunnerEnd:
    """Serves one attempt. Only the last worker to claim it is heard, so a task that runs twice has one result."""

    def __init__(self, job: Job, order: Order, introductions_shown: set[str]) -> None:
        self._job, self._order, self._introductions_shown = job, order, introductions_shown
        self._caller = self.worker = ""
        self._is_spending, self._model_calls_under_way = False, 0
        self._packed = BytesIO()
        self._ending: Outcome | BaseException | None = None

    def answer(self, caller: str, method: str, args: tuple[Any, ...]) -> object:
        """Dispatch a worker's call by the method's name, to the job's meter, the run's state or this object."""
        if method == "claim":
            self.give_up_on_worker()
            self._caller = caller
        if caller != self._caller and method not in _METHODS_FOR_ANY_CALLER:
            raise HungUp
        owner = (
            self._job.meter if method in _METER_METHODS else self._job.run.state if method in _STATE_METHODS else self
        )
        return getattr(owner, method)(*args)

    @property
    def is_finished(self) -> bool:
        return self._ending is not None

    def outcome(self) -> Outcome:
        """Return the outcome that the worker sent, or raise the error that it sent."""
        if isinstance(self._ending, BaseException):
            raise self._ending
        assert self._ending
        return replace(self._ending, verified_remotely=True)

    def give_up_on_worker(self) -> None:
        """Stop listening to the current worker and end its model calls. Report it as lost if it has not finished."""
        while self._model_calls_under_way:
            self.end_call()
        if self.worker and not self.is_finished:
            self._job.emit(Notice(f"The worker {self.worker} is lost, and its work with it. That costs no attempt."))
            if self._is_spending:
                self._job.meter.add(Usage(cost_usd=None))
        self._caller, self.worker, self._is_spending = "", "", False

    def claim(self, worker: str) -> Parcel:
        """Give the attempt to this worker, and start the item's clock."""
        self._job.meter.set_clock(True)
        self.worker, repository = worker, self._job.run.repository
        return Parcel(
            self._order,
            self._job.workspace.job,
            cache_folder(repository.root).name,
            repository.root.name,
            repository.object_format,
        )

    def pack_files(self) -> None:
        self._packed = BytesIO(pack_files(self._job.run.repository, self._order.brief.project))

    def pack_commits(self, known: Sequence[str]) -> None:
        self._packed = BytesIO(bundle(self._job.run.repository, self._order.start, known, with_tags=True))

    def read(self) -> bytes:
        """Return the next piece of what was packed last, or no bytes at its end."""
        return self._packed.read(_PIECE_BYTES)

    def introduce(self, agent: str, sandbox: str, gaps: Sequence[str]) -> None:
        """Tell the user, once, which agent and sandbox the worker has."""
        text = " ".join([f"The worker {self.worker} has the agent {agent}, and the sandbox {sandbox}.", *gaps])
        if text not in self._introductions_shown:
            self._introductions_shown.add(text)
            self._job.emit(Notice(text))

    def pulse(self) -> None:
        """Raise if the run has been halted. The worker polls this."""
        self._job.run.halt.check()

    def emit(self, event: Event) -> None:
        self._is_spending |= isinstance(event, SessionStarted)
        self._job.emit(event)

    def charge(self, usage: Usage) -> None:
        self._job.meter.add(usage)

    def begin_call(self) -> bool:
        has_begun = self._job.meter.begin_call()
        self._model_calls_under_way += has_begun
        return has_begun

    def end_call(self) -> None:
        self._model_calls_under_way -= 1
        self._job.meter.end_call()

    def finish(self, ending: Outcome | BaseException, change: Change | None, data: bytes) -> None:
        """Take the attempt's outcome or error. `data` is a git bundle of the change, if there is one."""
        if change:
            unbundle(self._job.run.repository, data)
        self._ending = InterruptedAttempt(ending, change) if change and isinstance(ending, BaseException) else ending
