"""Implements `clean`, which removes the workspaces and what is left of old attempts."""

from dataclasses import dataclass

from ralphkit.journal.reader import Journal
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.run.progress import KEPT_REF_PREFIX, progress_file
from ralphkit.run.recovery import lock_and_recover
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.workspace.workspace import Workspace


@dataclass(frozen=True)
class Cleaned:
    """Counts what `clean` has removed."""

    workspaces: int
    changes: int
    transcripts: int
    # These are the ids of the unfinished items whose attempts were kept.
    spared: list[str]


def clean_up(repository: Repository, everything: bool) -> Cleaned:
    """Remove the workspaces, and old attempts' changes and transcripts. The journal stays: it holds what was spent.

    The attempts at unfinished items are kept, unless `everything` is set.
    """
    with lock_and_recover(repository, state := StateFolder(repository.root)):
        items = [] if everything else Project.load(repository).plan.items
        unfinished = {item.id for item in items if item.state != State.DONE}
        for workspace in (workspaces := Workspace.all_of(repository)):
            workspace.wipe()
        # Work trees share their refs, so this checkout owns only those of items in its plan or journal.
        journal = Journal.summary_of(state)
        own = {item.id for item in items} | {attempt.item for attempt in journal.attempts}
        refs = {ref: ref.removeprefix(KEPT_REF_PREFIX).partition("/")[0] for ref in repository.refs(KEPT_REF_PREFIX)}
        old_refs = [ref for ref, id in refs.items() if id in own - unfinished]
        repository.delete_refs(old_refs)
        for id in own - unfinished:
            progress_file(repository, id).unlink(missing_ok=True)
        owners = {repository.root / session.transcript: session.item for session in journal.sessions}
        old_transcripts = [file for file in state.transcripts.glob("*") if owners.get(file) not in unfinished]
        for file in old_transcripts:
            file.unlink()
    spared = sorted(unfinished.intersection([*refs.values(), *owners.values()]))
    return Cleaned(len(workspaces), len(old_refs), len(old_transcripts), spared)
