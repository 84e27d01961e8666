"""Putting an attempt's outcome on the user's branch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ralphkit.events import ItemAdded, ItemBlocked, ItemLanded, Notice, Remark
from ralphkit.loop.run import Run
from ralphkit.loop.setup import prepare
from ralphkit.loop.steering import despite_edits
from ralphkit.loop.verify import Verdict, commit_message, verify
from ralphkit.project import plan_edits
from ralphkit.project.dependencies import new_dependencies
from ralphkit.project.lock import digest
from ralphkit.project.plan import Item, Plan, State
from ralphkit.project.plan_intake import admit_discoveries
from ralphkit.project.project import Project
from ralphkit.project.records import as_built
from ralphkit.project.settings import SETTINGS_FILE
from ralphkit.project.specs import Section
from ralphkit.system.repository import Change
from ralphkit.text import listing, one_line


@dataclass(frozen=True)
class Outdated:
    """The change was good for a project that has moved on. That costs no attempt."""

    reason: str
    # It need only be judged again.
    needs_no_session: bool = False


def land(run: Run, as_seen: Project, item: Item, verdict: Verdict, discovered: Sequence[Item]) -> Verdict | Outdated:
    """Land a verified change with its tick. If the code has moved, it must pass again on top of that.

    If its sections have changed since its session saw them, the next drift check sees to it.
    """
    shown = as_seen.specs.cited(as_seen.plan.inherited(item, "spec"))

    def try_to_land() -> Verdict | Outdated:
        nonlocal verdict
        while True:
            project = run.steering.sync()
            current = _still_open(project.plan, item)
            if current is None or digest(current, ignoring=["spec"]) != digest(item, ignoring=["spec"]):
                return Outdated(f"{item.id} was edited or closed while it was being built")
            if project.settings.review and not as_seen.settings.review:
                return Outdated(f"`review` was turned on while {item.id} was being built", needs_no_session=True)
            replayed = run.repository.replay(verdict.change, run.steering.head)
            if replayed is None:
                return Outdated(f"The change for {item.id} conflicts with newer commits")
            moved = run.repository.changed_files(verdict.change.base, replayed.base)
            if all(project.is_steering(path) and path.lower() != SETTINGS_FILE for path in moved):
                _publish(run, project, current, shown, replace(verdict, change=replayed), discovered)
                return verdict
            run.emit(Notice(f"The branch moved, so the change for {item.id} is verified again on top of it."))
            verdict = verify_again(run, project, current, replayed)
            if verdict.failure:
                return verdict

    return despite_edits(try_to_land)


def verify_again(run: Run, project: Project, item: Item, change: Change) -> Verdict:
    commands = run.commands(project)
    before = run.baseline.at(commands, project, change.base)
    prepare(commands, project, change)
    return verify(commands, project, item, change, before)


def block(run: Run, item: Item, reason: str, ref: str | None) -> None:
    def commit() -> None:
        plan = run.steering.sync().plan
        if current := _still_open(plan, item):
            plan = plan_edits.block(plan, current, reason)
            run.steering.commit_plan(plan, f"block {item.id}")
            run.emit(ItemBlocked(item.id, item.title, one_line(reason), ref, plan.counts))

    despite_edits(commit)


def add_items(run: Run, items: Sequence[Item], first: bool = False, may_grant: bool = False) -> list[Item]:
    """Those that the plan did not have yet."""

    def commit() -> list[Item]:
        project = run.steering.sync()
        new = admit_discoveries(project, items, may_grant)
        if ids := [item.id for item in new]:
            run.steering.commit_plan(plan_edits.add(project.plan, new, first), f"add {listing(ids)}", ids)
        _announce(run, new)
        return new

    return despite_edits(commit) if items else []


def _publish(
    run: Run, project: Project, item: Item, shown: Sequence[Section], verdict: Verdict, discovered: Sequence[Item]
) -> None:
    change, edits = verdict.change, run.repository.edits(verdict.change)
    closed = project.plan.closed_by(item)
    new = admit_discoveries(project, discovered)
    plan = plan_edits.add(plan_edits.tick(project.plan, closed), new)
    lock = as_built(project, item, shown, edits)
    run.steering.publish(change.tree, plan, lock, commit_message(project, item), [each.id for each in new], closed)
    files = run.repository.changed_files(change.base, change.tree)
    run.emit(ItemLanded(item.id, item.title, run.steering.head, files, plan.counts))
    run.baseline.record(change.tree, verdict.runs)
    for remark in verdict.remarks:
        run.emit(remark)
    for manifest, names in new_dependencies(run.repository, edits):
        run.emit(Remark("dependency", item.id, f"Added {listing(names)} to {manifest}"))
    _announce(run, new)


def _announce(run: Run, new: Sequence[Item]) -> None:
    for item in new:
        run.emit(ItemAdded(item.id, item.title))


def _still_open(plan: Plan, item: Item) -> Item | None:
    current = plan.by_id.get(item.id)
    return current if current and current.state == State.OPEN else None
