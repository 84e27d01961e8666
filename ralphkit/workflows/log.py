"""The attempts that the journal remembers."""

from dataclasses import dataclass, field, replace

from ralphkit.loop.pick import item_named
from ralphkit.loop.progress import last_kept
from ralphkit.project.overrides import Overrides
from ralphkit.project.plan import Item, State
from ralphkit.project.project import Project
from ralphkit.system.repository import Repository
from ralphkit.system.state import StateFolder

_EVENTS = ("attempt_started", "attempt_failed", "item_landed", "item_blocked", "session_started", "remark")


@dataclass
class Attempt:
    item: str
    title: str
    attempt: int
    time: str
    # landed, failed, blocked or unfinished
    verdict: str = "unfinished"
    kind: str | None = None
    reason: str = ""
    detail: str = ""
    # The commit that landed, or the ref of the kept change.
    change: str | None = None
    transcripts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    diff: str = ""


@dataclass(frozen=True)
class History:
    attempts: list[Attempt]
    item: Item | None = None
    # The last change that was kept for an unfinished item.
    kept: str | None = None


def read_log(repository: Repository, id: str | None, with_diffs: bool) -> History:
    attempts = [each for each in read_attempts(StateFolder(repository.root)) if id in (None, each.item)]
    if id is None:
        return History(attempts)
    plan = Project.load(repository, Overrides()).plan
    item = plan.by_id.get(id) if attempts else item_named(plan, id)
    attempts = [_with_change(repository, each, with_diffs) for each in attempts]
    return History(attempts, item, last_kept(repository, id) if item and item.state != State.DONE else None)


def read_attempts(state: StateFolder) -> list[Attempt]:
    attempts: list[Attempt] = []
    latest: dict[str, Attempt] = {}
    for event in state.events(*_EVENTS):
        if event["event"] == "attempt_started":
            latest[event["item"]] = Attempt(event["item"], event["title"], event["attempt"], event["time"])
            attempts.append(latest[event["item"]])
        if not (attempt := latest.get(event["item"])):
            continue
        match event["event"]:
            case "session_started":
                attempt.transcripts.append(event["transcript"])
            case "remark":
                attempt.remarks.append(event["text"])
            case "attempt_failed":
                attempt.verdict, attempt.change = "failed", event["ref"]
                attempt.kind, attempt.reason, attempt.detail = event.get("kind"), event["reason"], event["detail"]
            case "item_landed":
                attempt.verdict, attempt.change = "landed", event["commit"]
            case "item_blocked" if attempt.verdict == "unfinished":
                attempt.verdict, attempt.change, attempt.reason = "blocked", event["ref"], event["reason"]
    return attempts


def _with_change(repository: Repository, attempt: Attempt, whole: bool) -> Attempt:
    """Less what `clean` has removed."""
    change = repository.kept(attempt.change) if attempt.change else None
    diff = repository.diff(change, "-p" if whole else "--stat") if change else ""
    transcripts = [path for path in attempt.transcripts if (repository.root / path).exists()]
    return replace(attempt, change=attempt.change if change else None, transcripts=transcripts, diff=diff)
