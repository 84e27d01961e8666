"""Implements `revert`, which undoes a landed item's code, its tick and its entries in the lock, in one commit."""

from itertools import takewhile

from ralphkit.errors import NeedsPerson, RalphkitError
from ralphkit.events import Emit, Notice
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.drift.records import lock_after_revert
from ralphkit.project.plan.checks import item_named
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.project.trailers import SUBJECT_WIDTH, landings, revert_trailers
from ralphkit.run.branch import UncommittedWorkInTheWay
from ralphkit.run.lifecycle import open_run
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change, Repository
from ralphkit.text import listing, one_line
from ralphkit.verify.proof.waiting_tests import text_in, with_tests_waiting_again


def revert(repository: Repository, id: str, listener: Emit) -> None:
    def check_start(project: Project) -> None:
        if id in project.lock.pruned and id not in project.plan.by_id:
            raise RalphkitError(f"{id} has been pruned. `ralphkit trace {id}` shows its commit, for `git revert`.")
        if (item := item_named(project.plan, id)).state != State.DONE:
            raise RalphkitError(f"{id} is {item.state}, so there is nothing to revert.")
        _landings(repository, project, id)

    with open_run("revert", repository, Overrides(), listener, check_start, uses_agent=False) as run:
        try:
            run.steering.transact(lambda: _revert(run, id))
        except UncommittedWorkInTheWay as collision:
            raise NeedsPerson(f"{id} was not reverted: {collision}. Commit or stash that first.") from None
        run.closing_words = f"Reverted {id}, without running the gates. It is open, so the next build takes it again."


def _revert(run: Run, id: str) -> None:
    repository, project = run.repository, run.steering.sync()
    item, commits = item_named(project.plan, id), _landings(repository, project, id)
    change = Change.at(run.steering.head)
    for commit in commits:
        backwards = repository.without(Change(commit, f"{commit}^"), [project.plan.path, LOCK_FILE])
        if not (undone := repository.replay(backwards, change.tree)):
            raise NeedsPerson(
                f"Later commits have changed the lines of {id}, so nothing was reverted. Revert those items first, "
                f"or have it mended with `ralphkit retry {id} 'WHAT IS WRONG'`."
            )
        change = Change(change.base, undone.tree)
    plan, lock = (
        project.plan.format.reopen(project.plan, item),
        lock_after_revert(project, item, repository.edits(change)),
    )
    if earlier := text_in(repository, f"{commits[-1]}^", LOCK_FILE):
        family = [each.id for each in (item, *project.plan.ancestors(item))]
        lock = with_tests_waiting_again(lock, Lock.parse(earlier), family)
    message = run.steering.own_message(f"revert {id}, {one_line(item.title, 100)}", revert_trailers(commits, [id]))
    run.steering.publish(change.tree, plan, lock, message)
    run.kept_work.forget(item.id)
    if later := [each.id for each in plan.items if each.state == State.DONE and id in each.values("after")]:
        run.emit(Notice(f"These were built on it, and stay done: {listing(later)}."))


def _landings(repository: Repository, project: Project, id: str) -> list[str]:
    """Return the commits that landed the item since its last revert, the latest first.

    They must have its title, since an earlier plan may have used the same id for other work.
    """
    title = one_line(project.plan.by_id[id].title, SUBJECT_WIDTH)
    own = (each for each in landings(repository) if each.item == id)
    if commits := [each.commit for each in takewhile(lambda it: it.title == title and not it.is_reverted, own)]:
        return commits
    raise RalphkitError(f"No commit on this branch has landed {id} under its title. `ralphkit retry {id}` reopens it.")
