"""The attempts that the journal remembers."""

from dataclasses import dataclass, replace

from ralphkit.journal.reader import AttemptRecord, Journal
from ralphkit.project.plan.checks import item_named
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.run.progress import last_kept
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder


@dataclass(frozen=True)
class Logged:
    item: str
    title: str
    attempt: int
    time: str
    verdict: str
    kind: str | None
    reason: str
    detail: str
    change: str | None
    transcripts: list[str]
    remarks: list[str]
    diff: str = ""

    @classmethod
    def of(cls, it: AttemptRecord) -> "Logged":
        transcripts = [session.transcript for session in it.sessions]
        return cls(
            it.item,
            it.title,
            it.attempt,
            it.time,
            it.verdict,
            it.kind,
            it.reason,
            it.detail,
            it.change,
            transcripts,
            it.remarks,
        )


@dataclass(frozen=True)
class History:
    attempts: list[Logged]
    item: Item | None = None
    # The last change that was kept for an unfinished item.
    kept: str | None = None


def read_log(repository: Repository, id: str | None, with_diffs: bool) -> History:
    attempts = [
        Logged.of(each) for each in Journal(StateFolder(repository.root)).catch_up().attempts if id in (None, each.item)
    ]
    if id is None:
        return History(attempts)
    plan = Project.load(repository).plan
    item = plan.by_id.get(id) if attempts else item_named(plan, id)
    attempts = [_with_change(repository, each, with_diffs) for each in attempts]
    return History(attempts, item, last_kept(repository, id) if item and item.state != State.DONE else None)


def _with_change(repository: Repository, attempt: Logged, whole: bool) -> Logged:
    """Less what `clean` has removed."""
    change = repository.kept(attempt.change)
    diff = repository.diff(change, "-p" if whole else "--stat") if change else ""
    transcripts = [path for path in attempt.transcripts if (repository.root / path).exists()]
    return replace(attempt, change=attempt.change if change else None, transcripts=transcripts, diff=diff)
