"""Implements `revert`, which undoes a landed item's code, its tick and its entries in the lock, in one commit."""

from collections.abc import Sequence
from itertools import takewhile

from ralphkit.errors import NeedsPerson, RalphkitError
from ralphkit.events import Emit, Notice
from ralphkit.project.commit_messages import revert_trailers
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.drift.records import lock_after_revert
from ralphkit.project.plan.checks import item_named
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.trailers import SUBJECT_WIDTH, Landing, landings
from ralphkit.run.branch import UncommittedWorkInTheWay
from ralphkit.run.lifecycle import open_run
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.state.seen import note_seen
from ralphkit.text import listing, one_line
from ralphkit.verify.proof.waiting_tests import text_in, with_tests_waiting_again


def revert(repository: Repository, id: str, listener: Emit) -> None:
    def check_start(project: Project) -> None:
        if id in project.lock.pruned and id not in project.plan.by_id:
            raise RalphkitError(f"{id} has been pruned. `ralphkit trace {id}` shows its commit, for `git revert`.")
        if (item := item_named(project.plan, id)).state != State.DONE:
            raise RalphkitError(f"{id} is {item.state}, so there is nothing to revert.")
        _to_undo(repository, project, id)

    with open_run("revert", repository, Overrides(), listener, check_start, uses_agent=False) as run:
        try:
            ids = run.steering.transact(lambda: _revert(run, id))
        except UncommittedWorkInTheWay as collision:
            raise NeedsPerson(f"{id} was not reverted: {collision}. Commit or stash that first.") from None
        again = "They had landed as one, and are all open" if ids[1:] else "It is open, so the next build takes it"
        run.closing_words = f"Reverted {listing(ids)}, without running the gates. {again} again."


def _revert(run: Run, id: str) -> list[str]:
    """Revert an item, and return the ids of all that are open again: those of its group go with it."""
    repository, project = run.repository, run.steering.sync()
    item, (ids, commits) = item_named(project.plan, id), _to_undo(repository, project, id)
    change = Change.at(run.steering.head)
    for commit in commits:
        # A file may be as it was already, as when a person has deleted one that the item added.
        still_different = repository.changed_files(change.tree, f"{commit}^")
        as_before = set(repository.changed_files(commit, f"{commit}^")).difference(still_different)
        backwards = repository.without(Change(commit, f"{commit}^"), [*project.bookkeeping, *as_before])
        if not (undone := repository.replay(backwards, change.tree)):
            raise NeedsPerson(
                f"Later commits have changed the lines of {id}, so nothing was reverted. Revert those items first, "
                f"or have it mended with `ralphkit retry {id} 'WHAT IS WRONG'`."
            )
        change = Change(change.base, undone.tree)
    plan, items = project.plan, [project.plan.by_id[each] for each in ids]
    for each in (each for each in items if each.state == State.DONE):
        plan = plan.format.reopen(plan, plan.by_id[each.id])
    lock = lock_after_revert(project, items, repository.edits(change))
    if earlier := text_in(repository, f"{commits[-1]}^", LOCK_FILE):
        family = [*ids, *(parent.id for each in items for parent in project.plan.ancestors(each))]
        lock = with_tests_waiting_again(lock, Lock.parse(earlier), family)
    title = f"revert {listing(ids)}" if ids[1:] else f"revert {id}, {one_line(item.title, 100)}"
    run.steering.publish(change.tree, plan, lock, run.steering.own_message(title, revert_trailers(plan, commits, ids)))
    note_seen(run.state, commits)  # The remarks on them are about code that is gone.
    for each in items:
        run.kept_work.forget(each.id)
    if later := [it.id for it in plan.items if it.state == State.DONE and set(ids).intersection(it.values("after"))]:
        run.emit(Notice(f"These were built on it, and stay done: {listing(later)}."))
    return ids


def _to_undo(repository: Repository, project: Project, id: str) -> tuple[list[str], list[str]]:
    """Return the ids of the item and of all that share a commit with it, and all their commits, the latest first."""
    history, ids, commits = list(landings(repository, project.plan)), [id], set[str]()
    for member in ids:  # The list grows meanwhile.
        if member not in project.plan.by_id:
            raise RalphkitError(f"{id} landed together with {member}, which has left the plan. Use `git revert`.")
        own = _since_last_revert(history, project.plan.by_id[member])
        if member == id and not own:
            remedy = f"`ralphkit retry {id}` reopens it."
            raise RalphkitError(f"No commit on this branch has landed {id} under its title. {remedy}")
        commits |= {each.commit for each in own}
        ids += dict.fromkeys(other for each in own for other in each.group if other not in ids)
    in_order = [item.id for item in project.plan.items if item.id in ids]
    return in_order, list(dict.fromkeys(each.commit for each in history if each.commit in commits))


def _since_last_revert(history: Sequence[Landing], item: Item) -> list[Landing]:
    """Return an item's landings. They must have its title, since an earlier plan may have had the id for other work."""
    title, own = one_line(item.title, SUBJECT_WIDTH), (each for each in history if each.item == item.id)
    return list(takewhile(lambda it: it.title == title and not it.is_reverted, own))
