"""Implements `log`, which reads past attempts from the journal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralphkit.journal.landed_changes import reverted_commits
from ralphkit.journal.reader import Journal
from ralphkit.journal.records import AttemptRecord, SessionRecord
from ralphkit.journal.transcripts import read_transcript
from ralphkit.project.plan.checks import item_named
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.run.kept_work import KeptWork
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.control import Control
from ralphkit.system.state.folder import StateFolder


@dataclass(frozen=True)
class LoggedAttempt:
    record: AttemptRecord
    state: str
    explanation: str
    # In an item's own log, these three leave out what `clean` has removed.
    change: str | None
    put_back: str | None
    transcripts: list[str]
    diff: str = ""
    put_back_diff: str = ""
    # This is the last that a command or a session printed, if the attempt was stopped.
    output: str = ""


@dataclass(frozen=True)
class History:
    attempts: list[LoggedAttempt]
    item: Item | None = None
    # This is the ref of the last change that was kept for an unfinished item.
    kept: str | None = None
    # These built nothing, as an audit or an appeal does. They are only in the log of all items.
    other_sessions: Sequence[SessionRecord] = ()


def read_log(repository: Repository, id: str | None, with_diffs: bool) -> History:
    """Return all attempts, or those at one item together with their changes."""
    journal = Journal().catch_up(state := StateFolder(repository.root))
    run_state = Control(state).run_state()
    reverted = reverted_commits(repository, journal.landed) if journal.attempts else set()
    attempts = [
        LoggedAttempt(
            each,
            each.state(reverted),
            journal.explanation_of(each, run_state),
            each.change,
            each.put_back,
            [it.transcript for it in each.sessions],
        )
        for each in journal.attempts
        if id in (None, *each.items)
    ]
    if id is None:
        return History(attempts, other_sessions=journal.other_sessions)
    plan = (project := Project.load(repository)).plan
    attempts = [each for each in attempts if each.record.is_of(plan)]
    item = plan.by_id.get(id) if attempts else item_named(plan, id)
    attempts = [_with_change(repository, each, with_diffs) for each in attempts]
    is_unfinished = item and item.state != State.DONE
    return History(attempts, item, KeptWork.in_checkout(repository, project).last_ref(id) if is_unfinished else None)


def _with_change(repository: Repository, attempt: LoggedAttempt, whole: bool) -> LoggedAttempt:
    """Add the attempt's diff, whole or as a summary, and leave out what `clean` has removed."""
    change, put_back, form = (
        repository.kept(attempt.change),
        repository.kept(attempt.put_back),
        "-p" if whole else "--stat",
    )
    transcripts = [path for path in attempt.transcripts if (repository.root / path).exists()]
    return replace(
        attempt,
        change=attempt.change if change else None,
        diff=repository.diff(change, form) if change else "",
        put_back=attempt.put_back if put_back else None,
        put_back_diff=repository.diff(put_back, form) if put_back else "",
        transcripts=transcripts,
        output=_last_output(repository, attempt.record),
    )


def _last_output(repository: Repository, attempt: AttemptRecord) -> str:
    """Return the last that was printed in an attempt that has no verdict on its change."""
    if attempt.verdict in ("landed", "failed"):
        return ""
    if attempt.commands and attempt.commands[-1].stage != "setup":
        last = attempt.commands[-1]
        return f"{last.stage} {last.name}:\n{last.output}" if last.output else ""
    found = read_transcript(repository.root / attempt.sessions[-1].transcript) if attempt.sessions else None
    return found.passages[-1].text if found and found.passages else ""
