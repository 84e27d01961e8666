"""Defines what the journal's events add up to: records of runs, attempts and sessions, and what a job is doing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ralphkit.cost import Cost
from ralphkit.events import CommandFinished, Counts
from ralphkit.text import listing, one_line

if TYPE_CHECKING:
    from ralphkit.project.plan.plan import Plan

# An entry is an event as the journal has it, which may come from another release.
Entry = dict[str, Any]
# Pauses that add up to fewer seconds than this are ignored, since a script has answered and no person.
_SHORTEST_PAUSE = 1
VERIFIED_AGAIN = "verified again"


@dataclass
class RunRecord:
    started: Entry
    # This is the time of its latest event.
    last_time: str
    # This stays None if the run was killed.
    finished: Entry | None = None
    # This stays None until a session has reported its usage.
    cost: Cost | None = None
    # Between each pair of times no job worked, since the run was paused or waited for a person.
    pauses: list[tuple[str, str]] = field(default_factory=list)

    @property
    def seconds_paused(self) -> float:
        """Return how long its pauses have lasted, or 0 if they were too short to be a person's."""
        seconds = sum(seconds_between(*pause) for pause in self.pauses)
        return seconds if seconds >= _SHORTEST_PAUSE else 0

    @property
    def seconds(self) -> float:
        """Return how long the run has worked, up to its latest event."""
        worked = self.seconds_since(self.started["time"])
        if self.finished:  # The run's own count has its pauses, but not the time for which its machine slept.
            return min(self.finished["seconds"], worked) if self.seconds_paused else self.finished["seconds"]
        return worked

    def seconds_since(self, time: str) -> float:
        """Return how long the run has worked from one of its events up to its latest."""
        paused = sum(seconds_between(start, end) for start, end in self.pauses if start >= time)
        return seconds_between(time, self.last_time) - paused


class CommandRecord(CommandFinished, frozen=True):
    # These words say why it ran, such as "with the old form of test_a.py". They are empty for its usual run.
    purpose: str = ""


@dataclass
class SessionRecord:
    number: int
    mode: str
    item: str | None
    time: str
    transcript: str
    worker: str = ""
    cost: Cost = field(default_factory=Cost)
    attempt: "AttemptRecord | None" = field(default=None, repr=False, compare=False)
    # This names the work of a session that builds nothing, as the terminal did.
    phase: str = ""
    # This is what the runner made of an appeal, an audit, a plan or a review.
    ruling: str = ""
    last_words: str = ""

    @property
    def heading(self) -> str:
        """Return the session's name, such as "Auditing 2 sections in specs/app.md" or "Review of R1"."""
        names = {"review": f"Review of {self.item}", "pick": "Picking the next item"}
        return self.phase or names.get(self.mode, f"{self.mode.capitalize()} session")

    @property
    def outcome(self) -> str:
        """Return in one line what came of the session. That of a builder is its attempt's verdict, so it has none."""
        has_only_words = self.last_words and self.mode not in ("build", "loop")
        return one_line(self.ruling or (f"It said: {self.last_words}" if has_only_words else ""), 300)


@dataclass(frozen=True)
class Block:
    """Tells of the block that an item's attempts have led to."""

    item: str
    reason: str
    # This is the `number` of the last of those attempts.
    after: int


@dataclass
class AttemptRecord:
    """Holds what came of one attempt. `number` counts through the whole journal, and `attempt` within the item."""

    number: int
    # The command is `build`, or `loop`, whose attempts are its iterations.
    command: str
    item: str
    title: str
    attempt: int
    time: str
    # The verdict is landed, failed, blocked or unfinished.
    verdict: str = "unfinished"
    stage: str | None = None
    kind: str | None = None
    reason: str = ""
    detail: str = ""
    # This is the commit that landed, or the ref of the kept change.
    change: str | None = None
    files: list[str] = field(default_factory=list)
    sessions: list[SessionRecord] = field(default_factory=list)
    commands: list[CommandRecord] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # These are the ids of all items that it was for. In a group, `item` is the first of them.
    items: list[str] = field(default_factory=list)
    # This is the path of their plan. A release that did not record it left it empty.
    plan: str = ""
    # This ref has the edits that were refused.
    put_back: str | None = None
    block: Block | None = None
    # This says how its run ended, if it was unfinished then and has no reason of its own.
    ending: str = ""

    def state(self, reverted: Collection[str]) -> str:
        """Return the verdict, or else `blocked` or `reverted` if that came next. `reverted` holds commits."""
        if self.verdict == "landed":
            return "reverted" if self.change in reverted else "landed"
        return "blocked" if self.block and self.block.after == self.number else self.verdict

    def is_of(self, plan: "Plan") -> bool:
        """Say whether the attempt was at this plan's item, and not at one of another plan with the same id."""
        if self.plan or not (plan.format.is_another_tools and self.item in plan.by_id):
            return self.plan in ("", plan.path)
        return plan.by_id[self.item].title == self.title

    @property
    def remarks_besides_rulings(self) -> list[str]:
        """Return the remarks, less that on an appeal, which its session has as its ruling."""
        return [each for each in self.remarks if all(each != session.ruling for session in self.sessions)]

    @property
    def why_red_gates_passed(self) -> str:
        """Say why the attempt has landed though a gate's last run on it failed, or return an empty string."""
        runs = (each for each in self.commands if each.stage == "gate" and not each.is_cut_off)
        # A later run may include other items' changes, so its failure need not be this one's.
        passed = {it.name: it.passed for it in runs if not it.purpose or (it.purpose == VERIFIED_AGAIN and it.passed)}
        red = [f"`{name}`" for name in passed if not passed[name]]
        if not (red and self.verdict == "landed" and self.command == "build"):
            return ""
        return f"It landed with {listing(red)} still red, which is allowed since no test does worse than before."

    @property
    def cost(self) -> Cost:
        return sum((session.cost for session in self.sessions), Cost())

    def follow(self, event: Entry) -> None:
        """Take in an event about this attempt's item."""
        match event["event"]:
            case "remark":
                self.remarks.append(event["text"])
            case "change_kept" if self.verdict == "unfinished":
                self.change, self.put_back = event["ref"], event["put_back"]
            case "attempt_stopped" if self.verdict == "unfinished":
                self.reason, self.change = event["reason"], event["ref"] or self.change
            case "attempt_failed":
                if self.verdict != "landed" or event["ref"]:  # `loop` runs its gates after its commit.
                    self.change, self.files = event["ref"], event.get("files", [])
                self.verdict, self.stage, self.kind = "failed", event["stage"], event.get("kind")
                self.reason, self.detail = event["reason"], event["detail"]
            case "item_landed":
                self.verdict, self.change, self.files = "landed", event["commit"], event["files"]
                self.stage, self.kind, self.reason, self.detail = None, None, "", ""
            case "item_blocked" if self.verdict == "unfinished":
                self.verdict, self.change, self.reason = "blocked", event["ref"], event["reason"]


@dataclass
class JobActivity:
    """Tells what a job is doing now."""

    heading: str
    since: str
    attempts: list[AttemptRecord] = field(default_factory=list)
    # This is the job's latest session, which is over once `command` is set.
    session: SessionRecord | None = None
    command: str = ""
    last_words: str = ""
    # This says why its commands run, if they have run on the change before.
    purpose: str = ""

    @property
    def activity(self) -> str:
        if self.command or not self.session:
            return self.command
        return f"{self.session.mode} session{f' by {self.session.worker}' if self.session.worker else ''}"


@dataclass(frozen=True)
class Point:
    """Tells where the plan stood at one time."""

    time: str
    counts: Counts


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
