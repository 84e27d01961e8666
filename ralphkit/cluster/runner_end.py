"""What the runner does for the worker that has one of its attempts."""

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
_OF_THE_METER = ("check", "dollars_left", "seconds_left", "hold", "held_for")
_OF_THE_STATE = ("new_transcript", "transcribe")
# What a worker has spent and said counts, even once another has taken over.
_FROM_ANY_CALLER = ("claim", "charge", "transcribe")


class RunnerEnd:
    """Only the last worker to claim the attempt is heard, so a task that runs twice has one result."""

    def __init__(self, job: Job, order: Order, introduced: set[str]) -> None:
        self._job, self._order, self._introduced = job, order, introduced
        self._caller = self.worker = ""
        self._is_spending, self._calls_under_way = False, 0
        self._packed = BytesIO()
        self._ending: Outcome | BaseException | None = None

    def answer(self, caller: str, method: str, args: tuple[Any, ...]) -> object:
        if method == "claim":
            self.give_up_on_worker()
            self._caller = caller
        if caller != self._caller and method not in _FROM_ANY_CALLER:
            raise HungUp
        owner = self._job.meter if method in _OF_THE_METER else self._job.run.state if method in _OF_THE_STATE else self
        return getattr(owner, method)(*args)

    @property
    def is_finished(self) -> bool:
        return self._ending is not None

    def outcome(self) -> Outcome:
        if isinstance(self._ending, BaseException):
            raise self._ending
        assert self._ending
        return replace(self._ending, verified_remotely=True)

    def give_up_on_worker(self) -> None:
        while self._calls_under_way:
            self.end_call()
        if self.worker and not self.is_finished:
            self._job.emit(Notice(f"The worker {self.worker} is lost, and its work with it. That costs no attempt."))
            if self._is_spending:
                self._job.meter.add(Usage(cost_usd=None))
        self._caller, self.worker, self._is_spending = "", "", False

    def claim(self, worker: str) -> Parcel:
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
        return self._packed.read(_PIECE_BYTES)

    def introduce(self, agent: str, sandbox: str, gaps: Sequence[str]) -> None:
        text = " ".join([f"The worker {self.worker} has the agent {agent}, and the sandbox {sandbox}.", *gaps])
        if text not in self._introduced:
            self._introduced.add(text)
            self._job.emit(Notice(text))

    def pulse(self) -> None:
        self._job.run.halt.check()

    def emit(self, event: Event) -> None:
        self._is_spending |= isinstance(event, SessionStarted)
        self._job.emit(event)

    def charge(self, usage: Usage) -> None:
        self._job.meter.add(usage)

    def begin_call(self) -> bool:
        has_begun = self._job.meter.begin_call()
        self._calls_under_way += has_begun
        return has_begun

    def end_call(self) -> None:
        self._calls_under_way -= 1
        self._job.meter.end_call()

    def finish(self, ending: Outcome | BaseException, change: Change | None, data: bytes) -> None:
        if change:
            unbundle(self._job.run.repository, data)
        self._ending = InterruptedAttempt(ending, change) if change and isinstance(ending, BaseException) else ending
