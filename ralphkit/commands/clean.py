"""Implements `clean`, which removes the workspaces and what is left of old attempts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ralphkit.errors import RalphkitError
from ralphkit.journal.reader import Journal
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.run.kept_work import KeptWork
from ralphkit.run.recovery import lock_and_recover
from ralphkit.run.side_workspaces import remove_side_workspaces
from ralphkit.system.files import remove
from ralphkit.system.git.holding import release_objects
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.verify.gates.green_results import GreenResults
from ralphkit.workspace.orphans import Cleared, clear_orphans
from ralphkit.workspace.workspace import Workspace, cache_folder


@dataclass(frozen=True)
class Cleaned:
    """Counts what `clean` has removed."""

    workspaces: int
    changes: int
    transcripts: int
    # These are the ids of the unfinished items whose attempts were kept.
    spared: list[str]


def clean_gone(folders: Sequence[Path]) -> Cleared:
    """Remove the workspaces of projects that are gone: in these folders, the usual one and the current project's."""
    own = None
    with suppress(RalphkitError, OSError):  # This needs no project, and the current folder may be one that is gone.
        own = cache_folder(Repository.root_around(Path.cwd())).parent
    return clear_orphans([*folders, own])


def clean_up(repository: Repository, everything: bool) -> Cleaned:
    """Remove the workspaces, the gates' kept results, and old attempts' changes and transcripts.

    The journal stays: it records what was spent. The attempts at unfinished items, and those of other branches and
    plans, are kept, unless `everything` is set.
    """
    with lock_and_recover(repository, state := StateFolder(repository.root)):
        project = None if everything else Project.load(repository)
        kept_work, items = project and KeptWork.in_checkout(repository, project), project.plan.items if project else []
        unfinished = {item.id for item in items if item.state != State.DONE}
        for workspace in (workspaces := Workspace.all_of(repository)):
            workspace.wipe()
        GreenResults(repository).clear()
        release_objects(repository, cache_folder(repository.root).name)
        # Work trees share their refs, so this checkout owns only those of items in its plan or journal.
        journal = Journal.summary_of(state)
        own = {item.id for item in items} | {id for attempt in journal.attempts for id in attempt.items}
        kept = kept_work.refs() if kept_work else repository.refs(repository.own_refs)
        refs = {ref: ref.removeprefix(repository.own_refs).partition("/")[0] for ref in kept}
        old_refs = [ref for ref, id in refs.items() if id in own - unfinished]
        repository.delete_refs(old_refs)
        if kept_work:
            for id in own - unfinished:
                kept_work.forget(id)
        else:
            remove(state.progress)
        owners = {
            repository.root / it.transcript: it.attempt.items if it.attempt else [it.item] for it in journal.sessions
        }
        elsewhere = (it for it in journal.sessions if project and it.attempt and not it.attempt.is_of(project.plan))
        of_other_plans = {repository.root / it.transcript for it in elsewhere}
        finished = (file for file in state.transcripts.glob("*") if unfinished.isdisjoint(owners.get(file, ())))
        old_transcripts = [file for file in finished if file not in of_other_plans]
        owners = {file: ids for file, ids in owners.items() if file not in of_other_plans}
        for file in old_transcripts:
            remove(file)
    spared = sorted(unfinished.intersection([*refs.values(), *(id for ids in owners.values() for id in ids)]))
    return Cleaned(len(workspaces) + remove_side_workspaces(repository), len(old_refs), len(old_transcripts), spared)
