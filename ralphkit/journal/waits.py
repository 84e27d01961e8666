"""Follows events to know what a run and each of its jobs are waiting for."""

from collections.abc import Iterable
from dataclasses import dataclass

from ralphkit.journal.records import Entry, seconds_between

# These can come from another thread than the one that waits, so they do not show that it has gone on.
_ASIDES = ("notice", "remark", "usage")


@dataclass(frozen=True)
class Wait:
    # The job is None if the run itself waits, or the job of a run that has only one.
    job: int | None
    reason: str
    since: str
    # This is None unless the wait has a known end, as one for a rate limit has.
    seconds: float | None

    @property
    def heading(self) -> str:
        return f"{'The run' if self.job is None else f'Job {self.job}'} is waiting"

    def seconds_left(self, now: str) -> float:
        return max(0, (self.seconds or 0) - seconds_between(self.since, now))


class Waits:
    """Tracks every wait. One lasts until whoever waits goes on, or its seconds are over, whatever other jobs do."""

    def __init__(self) -> None:
        self._by_job: dict[int | None, Wait] = {}
        # Another wait has interrupted each of these. It goes on afterwards, as `--watch` does after a broken plan.
        self._outer: dict[int | None, Wait] = {}
        self._jobs_between_steps: set[int | None] = set()

    def follow(self, event: Entry) -> None:
        name, job = event["event"], event.get("job")
        if name in _ASIDES:
            return
        outer = self._outer.pop(job, None)
        if name == "waiting":
            if self.is_open_ended(job):
                self._outer[job] = self._by_job[job]
            self._by_job[job] = Wait(job, event["reason"], event["time"], event["seconds"])
        elif name == "wait_ended" and outer:
            self._by_job[job] = outer
        else:
            self._by_job.pop(job, None)
        if name == "command_finished":
            self._jobs_between_steps.add(job)
        else:
            self._jobs_between_steps.discard(job)

    def at(self, now: str) -> list[Wait]:
        """Return the waits that are not over, the run's own first."""
        # The terminal asks from a thread of its own, hence the copy.
        lasting = (wait for wait in self._by_job.copy().values() if not wait.seconds or wait.seconds_left(now))
        return sorted(lasting, key=lambda wait: -1 if wait.job is None else wait.job)

    def holding_up(self, job: int | None, now: str) -> Wait | None:
        """Return the job's own wait, or else the run's if the job has nothing running."""
        waits = {wait.job: wait for wait in self.at(now)}
        return waits.get(job) or (waits.get(None) if job in self._jobs_between_steps else None)

    def is_open_ended(self, job: int | None) -> bool:
        """Say whether the job is in a wait of its own that has no known end, as a wait for a person is."""
        wait = self._by_job.get(job)
        return bool(wait and not wait.seconds)

    def is_standstill(self, jobs: Iterable[int | None], now: str) -> bool:
        """Say whether there is a wait with no known end, and such a wait holds up each of these jobs."""
        held_up_by = (self.holding_up(job, now) for job in jobs)
        return any(map(self.is_open_ended, self._by_job.copy())) and all(it and not it.seconds for it in held_up_by)
