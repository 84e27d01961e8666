"""What the journal tells of runs, attempts and sessions. It is read once, and then only its new lines."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

import msgspec

from ralphkit.events import CommandFinished, Counts
from ralphkit.system.state.folder import StateFolder

Entry = dict[str, Any]


def added(cost: float | None, more: float | None) -> float | None:
    return None if cost is None or more is None else round(cost + more, 6)


@dataclass
class SessionRecord:
    number: int
    mode: str
    time: str
    transcript: str
    cost_usd: float | None = 0
    attempt: "AttemptRecord | None" = field(default=None, repr=False, compare=False)


@dataclass
class AttemptRecord:
    number: int
    item: str
    title: str
    attempt: int
    time: str
    # landed, failed, blocked or unfinished
    verdict: str = "unfinished"
    stage: str | None = None
    kind: str | None = None
    reason: str = ""
    detail: str = ""
    # The commit that landed, or the ref of the kept change.
    change: str | None = None
    files: list[str] = field(default_factory=list)
    sessions: list[SessionRecord] = field(default_factory=list)
    commands: list[CommandFinished] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def cost_usd(self) -> float | None:
        costs = [session.cost_usd for session in self.sessions]
        return None if None in costs else round(sum(filter(None, costs)), 6)


@dataclass
class JobActivity:
    """What it is doing."""

    heading: str
    since: str
    attempts: list[AttemptRecord] = field(default_factory=list)
    session: SessionRecord | None = None
    activity: str = ""
    last_words: str = ""


@dataclass(frozen=True)
class Point:
    time: str
    counts: Counts
    cost_usd: float | None


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


class Journal:
    def __init__(self, state: StateFolder) -> None:
        self._state = state
        self._start_over()

    def _start_over(self) -> None:
        self._read_to = 0
        self.attempts: list[AttemptRecord] = []
        self.sessions: list[SessionRecord] = []
        self.points: list[Point] = []
        self.cost_usd: float | None = 0
        self.seconds = 0.0
        self._latest: dict[str, AttemptRecord] = {}
        self._start_run(None)

    def _start_run(self, started: Entry | None) -> None:
        # These are of the last run.
        self.started = started
        self.finished: Entry | None = None
        self.waiting: Entry | None = None
        self.first_attempt: Point | None = None
        self.jobs: dict[int | None, JobActivity] = {}

    def catch_up(self) -> Self:
        if self._state.journal_size() < self._read_to:
            self._start_over()
        for event, end in self._state.events_after(self._read_to):
            self._read_to = end
            self._follow_run(event)
            self._follow_job(event, event.get("job"))
            if attempt := self._latest.get(event.get("item", "")):
                _follow_attempt(event, attempt)
        return self

    def _follow_run(self, event: Entry) -> None:
        self.waiting = event if event["event"] == "waiting" else self.waiting if event["event"] == "notice" else None
        if "counts" in event:
            point = Point(event["time"], msgspec.convert(event["counts"], Counts), self.cost_usd)
            if not self.points or point.counts != self.points[-1].counts or event["event"] == "run_started":
                self.points.append(point)
            self.first_attempt = self.first_attempt or (point if event["event"] == "attempt_started" else None)
        match event["event"]:
            case "run_started":
                self._start_run(event)
            case "run_finished":
                self.finished, self.jobs = event, {}
                self.seconds += event["seconds"]
            case "usage":
                self.cost_usd = added(self.cost_usd, event["cost_usd"])

    def _follow_job(self, event: Entry, number: int | None) -> None:
        time = event["time"]
        job = self.jobs.get(number) or JobActivity("", time)
        match event["event"]:
            case "attempt_started":
                attempt = AttemptRecord(len(self.attempts) + 1, event["item"], event["title"], event["attempt"], time)
                self.attempts.append(attempt)
                self._latest[attempt.item] = attempt
                self.jobs[number] = JobActivity(f"{attempt.item} {attempt.title}", time, [attempt])
            case "verifying":
                attempts = [self._latest[id] for id in event["items"] if id in self._latest]
                self.jobs[number] = JobActivity(event["text"], time, attempts)
            case "phase_started":
                self.jobs[number] = JobActivity(event["text"], time)
            case "job_idle" | "waiting" if not event.get("seconds"):
                self.jobs.pop(number, None)
            case "session_started":
                job.session = self._session(event)
                job.activity, job.last_words, self.jobs[number] = f"{event['mode']} session", "", job
            case "usage" if job.session:
                job.session.cost_usd = added(job.session.cost_usd, event["cost_usd"])
            case "command_started":
                job.activity, job.last_words = f"{event['stage']} {event['name']}", ""
            case "command_finished":
                for attempt in job.attempts:
                    attempt.commands.append(msgspec.convert(event, CommandFinished))
            case "tool_called":
                job.last_words = f"{event['tool']} {event['subject']}"
            case "agent_said" | "agent_output":
                job.last_words = event["text"]
            case "item_landed" | "item_blocked" | "attempt_failed" if number is None and self._is_a_build:
                self.jobs.pop(number, None)
        if number is not None:  # The run itself works only while its jobs are idle.
            self.jobs.pop(None, None)

    @property
    def _is_a_build(self) -> bool:
        """The gates of `loop` run after its commit."""
        return bool(self.started and self.started["command"] == "build")

    def _session(self, event: Entry) -> SessionRecord:
        session = SessionRecord(len(self.sessions) + 1, event["mode"], event["time"], event["transcript"])
        self.sessions.append(session)
        if attempt := self._latest.get(event["item"]):
            session.attempt = attempt
            attempt.sessions.append(session)
        return session


def _follow_attempt(event: Entry, attempt: AttemptRecord) -> None:
    match event["event"]:
        case "remark":
            attempt.remarks.append(event["text"])
        case "attempt_failed":
            if attempt.verdict != "landed" or event["ref"]:  # `loop` runs its gates after its commit.
                attempt.change, attempt.files = event["ref"], event.get("files", [])
            attempt.verdict = "failed"
            attempt.stage, attempt.kind = event["stage"], event.get("kind")
            attempt.reason, attempt.detail = event["reason"], event["detail"]
        case "item_landed":
            attempt.verdict, attempt.change, attempt.files = "landed", event["commit"], event["files"]
            attempt.stage, attempt.kind, attempt.reason, attempt.detail = None, None, "", ""
        case "item_blocked" if attempt.verdict == "unfinished":
            attempt.verdict, attempt.change, attempt.reason = "blocked", event["ref"], event["reason"]
