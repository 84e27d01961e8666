"""Follows the events of one run, to know what holds only for that run: its jobs, waits, notices and pace."""

from ralphkit.journal.attempts import Attempts
from ralphkit.journal.jobs import Jobs
from ralphkit.journal.notices import Notices
from ralphkit.journal.pace import Moment
from ralphkit.journal.records import Entry, JobActivity, RunRecord, SessionRecord
from ralphkit.journal.rulings import Rulings
from ralphkit.journal.waits import Waits


class FollowedRun:
    """Holds the followers of a run. Its record is None before the journal's first run."""

    def __init__(self, record: RunRecord | None, attempts: Attempts) -> None:
        self.record = record
        command = record.started["command"] if record else ""
        self._jobs, self._rulings = Jobs(command, attempts), Rulings(command)
        self.waits, self.notices = Waits(), Notices()
        self.first_attempt: Moment | None = None
        self.last_ending: Moment | None = None

    def follow(self, event: Entry) -> None:
        for follower in (self._jobs, self._rulings, self.waits):
            follower.follow(event)
        job = self._jobs.by_number.get(event.get("job"))
        self.notices.follow(event, job.attempts[0] if job and len(job.attempts) == 1 else None)

    def add(self, session: SessionRecord, job: int | None) -> None:
        self._rulings.add(session, job)
        self._jobs.start_session(session, job)

    @property
    def jobs(self) -> dict[int | None, JobActivity]:
        """Return what the jobs are doing, by their numbers. One is left out while it waits with no known end."""
        # The terminal asks from a thread of its own, hence the copy.
        known = self._jobs.by_number.copy().items()
        return {number: job for number, job in known if not self.waits.is_open_ended(number)}

    @property
    def is_paused(self) -> bool:
        """Say whether no job has worked since the run's latest event, because of a wait that has no known end."""
        return bool(self.record and self.waits.is_standstill(self.jobs, self.record.last_time))
