"""Defines `Journal`, from which the terminal, `status`, `log` and the pages learn what runs have done and cost."""

from itertools import takewhile
from typing import Self

import msgspec

from ralphkit.cost import Cost
from ralphkit.events import Counts, Remark, Usage
from ralphkit.journal.attempts import Attempts
from ralphkit.journal.followed_run import FollowedRun
from ralphkit.journal.landing_records import LandingRecords
from ralphkit.journal.notices import Notices
from ralphkit.journal.old_notices import with_todays_fields
from ralphkit.journal.pace import Moment, what_remains
from ralphkit.journal.records import AttemptRecord, Entry, JobActivity, Point, RunRecord, SessionRecord, seconds_between
from ralphkit.journal.waits import Waits
from ralphkit.system.state.folder import StateFolder

# These events hold the results of runs and attempts. The others, which are most of a journal, only tell their steps.
_SUMMARY_EVENTS = (
    *("run_started", "run_finished", "session_started", "usage", "remark"),
    *("attempt_started", "attempt_failed", "item_landed", "item_blocked", "proof_found"),
)
_ITEMS_IN_AN_AVERAGE = 20


class Journal:
    """Keeps the records of runs and sessions, and hands each event on to the followers that keep the others."""

    def __init__(self) -> None:
        self._start_over()

    def _start_over(self) -> None:
        self._read_to = 0
        self.runs: list[RunRecord] = []
        self._attempts = Attempts()
        self.sessions: list[SessionRecord] = []
        # Each is with the path of its run's plan.
        self._remarks: list[tuple[str, Remark]] = []
        self.points: list[Point] = []
        self.landed = LandingRecords()
        self.counts, self.cost, self.tokens = Counts(0, 0, 0), Cost(), 0
        # Once a `revert` has ended, the run before it is the last run again, so its failure and notices still show.
        self._last = self._last_besides_reverts = FollowedRun(None, self._attempts)

    @classmethod
    def summary_of(cls, state: StateFolder) -> Self:
        """Read only results and costs, which is quick even for a long journal. It knows no jobs, times or rulings."""
        journal = cls()
        for event in state.events(*_SUMMARY_EVENTS):
            journal.follow(event)
        return journal

    def catch_up(self, state: StateFolder) -> Self:
        """Read every event that has been recorded since the last call."""
        if state.journal_size() < self._read_to:
            self._start_over()
        for event, end in state.events_after(self._read_to):
            self._read_to = end
            self.follow(with_todays_fields(event))
        return self

    def follow(self, event: Entry) -> None:
        self._follow_time(event)
        self._follow_run(event)
        # Jobs come after attempts, since a job holds the record of the attempt that it starts.
        for follower in (self._attempts, self._last, self.landed):
            follower.follow(event)
        if event["event"] == "run_finished":
            self._last = self._last_besides_reverts

    @property
    def attempts(self) -> list[AttemptRecord]:
        return self._attempts.all

    @property
    def jobs(self) -> dict[int | None, JobActivity]:
        return self._last.jobs

    @property
    def waits(self) -> Waits:
        return self._last.waits

    @property
    def notices(self) -> Notices:
        return self._last.notices

    @property
    def started(self) -> Entry | None:
        """Return the first event of the last run."""
        return self._last.record.started if self._last.record else None

    @property
    def finished(self) -> Entry | None:
        """Return the last event of the last run, or None if that run is still going or was killed."""
        return self._last.record.finished if self._last.record else None

    @property
    def reverts_since(self) -> list[Entry]:
        """Return the last event of each revert that has succeeded since the last run, the latest first."""
        later = takewhile(lambda run: run is not self._last.record, reversed(self.runs))
        return [run.finished for run in later if run.finished and not run.finished["exit_code"]]

    @property
    def command(self) -> str:
        return self.started["command"] if self.started else ""

    @property
    def plan(self) -> str:
        """Return the path of the last run's plan, or an empty string if that was not recorded."""
        return self.started.get("plan", "") if self.started else ""

    @property
    def other_sessions(self) -> list[SessionRecord]:
        """Return the sessions that are no part of making a change, such as plans, audits and appeals."""
        return [each for each in self.sessions if each.phase or not each.attempt]

    def remarks_on(self, plan: str) -> list[Remark]:
        """Return the remarks, less those on the items of other plans."""
        return [remark for its_plan, remark in self._remarks if its_plan in ("", plan) or not remark.item]

    @property
    def seconds(self) -> float:
        """Return how long all runs have worked, each up to its latest event. Pauses do not count."""
        return float(sum(max(0, run.seconds) for run in self.runs))

    def seconds_since_last_event(self, now: str) -> float:
        """Return how long the last run has worked since its latest event, given that it is still going."""
        is_working = self.runs and not (self.runs[-1].finished or self._last.is_paused)
        return max(0, seconds_between(self.runs[-1].last_time, now)) if is_working else 0

    def seconds_worked(self, now: str, since: str | None = None) -> float:
        """Return how long the run that is going has worked, since a time in it or else since its start."""
        if not self.runs:
            return 0
        run = self.runs[-1]
        return run.seconds_since(since or run.started["time"]) + self.seconds_since_last_event(now)

    def latest_attempt_at(self, item: str) -> AttemptRecord | None:
        return self._attempts.latest.get(item)

    def explanation_of(self, attempt: AttemptRecord, run_state: str) -> str:
        return self._attempts.explanation_of(attempt, run_state)

    def cost_on(self, branch: str) -> Cost | None:
        """Return what the runs on a branch have cost, or None if no session has run."""
        costs = [run.cost for run in self.runs if run.cost and run.started["branch"] == branch]
        return sum(costs, Cost()) if costs else None

    def cost_of_an_item(self) -> tuple[float, int] | None:
        """Return what the latest landed items have cost on average, failed attempts included, and their number.

        Items whose cost is not known are left out. Return None if that leaves none.
        """
        builds = [attempt for attempt in self.attempts if attempt.command == "build"]
        costs: dict[tuple[str, str], Cost] = {}
        for attempt in builds:
            costs[attempt.item, attempt.title] = costs.get((attempt.item, attempt.title), Cost()) + attempt.cost
        landed = ((costs[it.item, it.title].usd, len(it.items)) for it in builds if it.verdict == "landed")
        known = [(usd, count) for usd, count in landed if usd][-_ITEMS_IN_AN_AVERAGE:]
        count = sum(count for _, count in known)
        return (sum(usd for usd, _ in known) / count, count) if known else None

    def what_remains(self, now: str) -> str:
        """Estimate in words what the rest of the last run will take."""
        first, last = self._last.first_attempt, self._last.last_ending
        return what_remains(first, last, Moment(self.seconds_worked(now), None, self.counts)) if first and last else ""

    def _follow_time(self, event: Entry) -> None:
        if not self.runs or self.runs[-1].finished or event["event"] == "run_started":
            return
        run = self.runs[-1]
        if self._last.is_paused:
            run.pauses.append((run.last_time, event["time"]))
        run.last_time = event["time"]

    def _follow_run(self, event: Entry) -> None:
        match event["event"]:
            case "run_started":
                self.runs.append(RunRecord(event, last_time=event["time"]))
                self._last = FollowedRun(self.runs[-1], self._attempts)
                if event["command"] != "revert":
                    self._last_besides_reverts = self._last
            case "run_finished" if self.runs:
                self.runs[-1].finished = event
            case "session_started":
                self._add_session(event)
            case "remark":
                self._remarks.append((self.plan, msgspec.convert(event, Remark)))
            case "usage":
                self._add_usage(msgspec.convert(event, Usage))
        if "counts" in event:
            self._follow_counts(event["event"], Point(event["time"], msgspec.convert(event["counts"], Counts)))

    def _add_usage(self, usage: Usage) -> None:
        cost = Cost.of(usage.cost_usd)
        self.cost, self.tokens = self.cost + cost, self.tokens + usage.tokens
        if self.runs:
            self.runs[-1].cost = (self.runs[-1].cost or Cost()) + cost

    def _follow_counts(self, name: str, point: Point) -> None:
        if not self.points or point.counts != self.counts or name == "run_started":
            self.points.append(point)
        run = self.runs[-1] if self.runs else None
        moment = Moment(run.seconds, (run.cost or Cost()).usd, point.counts) if run else None
        if self._last.first_attempt and point.counts.total - point.counts.open != self.counts.total - self.counts.open:
            self._last.last_ending = moment
        if name == "attempt_started":
            self._last.first_attempt = self._last.first_attempt or moment
        self.counts = point.counts

    def _add_session(self, event: Entry) -> None:
        number, item = len(self.sessions) + 1, event["item"]
        session = SessionRecord(
            number, event["mode"], item, event["time"], event["transcript"], event.get("worker", "")
        )
        self.sessions.append(session)
        self._last.add(session, event.get("job"))
        if attempt := self._attempts.latest.get(item):
            session.attempt = attempt
            attempt.sessions.append(session)
