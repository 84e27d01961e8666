"""Makes the one commit that holds a change, the ticks of its items and their entries in the lock."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ralphkit.build.attempt import Outcome
from ralphkit.build.landing.stacking import Layer
from ralphkit.events import Event, ItemAdded, ItemLanded, Notice, Remark
from ralphkit.planning.intake import admit_discoveries
from ralphkit.project.commit_messages import Message
from ralphkit.project.drift.evidence import with_evidence_of_item, with_sections_to_audit_again
from ralphkit.project.drift.lock import HeldFile, Lock
from ralphkit.project.drift.records import lock_after_landing
from ralphkit.project.drift.shares import Shares, with_named_sections
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.run import Run
from ralphkit.system.git.repository import Change
from ralphkit.system.git.trees import Edit
from ralphkit.verify.dependencies import dependency_remarks
from ralphkit.verify.gates.judging_files import is_granted
from ralphkit.verify.proof.survivors import survivors_after
from ralphkit.verify.proof.waiting_tests import released_tests, without_landed_tests


def commit_layer(
    run: Run, layer: Layer, below: str, message: Message, held: Mapping[str, HeldFile | None], remarks: Sequence[Remark]
) -> Iterator[Event]:
    """Commit a change on top of the tree `below`, and yield the events that tell of it."""
    steering, repository, outcome = run.steering, run.repository, layer.candidate.outcome
    before, edits = steering.project, repository.edits(Change(below, layer.tree))
    ids, plan_format = [item.id for item in layer.items], before.plan.format
    project = _citing_named_sections(before, [before.plan.by_id[id] for id in ids], outcome)
    items, new = [project.plan.by_id[id] for id in ids], admit_discoveries(project, outcome.discovered)
    closed = project.plan.closed_by(*items)
    plan = plan_format.add(plan_format.tick(project.plan, closed), new)
    lock = without_landed_tests(repository, project, _lock_after(project, layer, items, edits), items, layer.tree)
    # These are as an older copy of the plan has them, which is how a tick that it undoes is known.
    ticked = [before.plan.by_id[item.id] for item in closed]
    text = replace(message, items=items).text(project)
    steering.publish(layer.tree, plan, lock.with_held(held), text, [each.id for each in new], ticked)

    files = repository.changed_files(below, layer.tree)
    yield from (ItemLanded(item.id, item.title, steering.head, files, plan.counts) for item in items)
    yield from remarks
    yield from (remark for item in items for remark in released_tests(project, item))
    if proof := outcome.verdict.proof:
        since_it_was_tested = Change(outcome.verdict.change.tree, layer.tree)
        yield proof.event(ids[0], survivors_after(repository, since_it_was_tested, proof.survivors))
        yield from (remark for id in ids for remark in proof.remarks(id))
        yield from proof.remarks_on_weak_tests(ids[0])
        yield from [Notice(proof.obstacle)] if run.is_news(proof.obstacle) else []
    yield from (Remark("assumed", ids[0], f"Assumed: {each}") for each in outcome.account.assumptions)
    yield from dependency_remarks(repository, edits, ids[0])
    yield from (ItemAdded(each.id, each.title) for each in new)


def _citing_named_sections(project: Project, items: Sequence[Item], outcome: Outcome) -> Project:
    """Return the project with the sections that a builder has named written into an item that cited none."""
    named = with_named_sections(project, items, outcome.account.serves)
    added = {new.id: new.values("spec") for old, new in zip(items, named, strict=True) if new != old}
    return project.with_plan(project.plan.format.cite(project.plan, {}, added), project.lock) if added else project


def _lock_after(project: Project, layer: Layer, items: Sequence[Item], edits: Sequence[Edit]) -> Lock:
    """Return the lock with the items' files, proof and assumptions. The sections of rewritten tests are unaudited."""
    seen, outcome = layer.candidate.project, layer.candidate.outcome
    account, proof = outcome.account, outcome.verdict.proof
    # The lock records the sections as the session saw them, so the next drift check finds any edit since.
    as_seen = zip(items, with_named_sections(seen, layer.candidate.items, account.serves), strict=True)
    shown = {item: seen.specs.cited(seen.plan.inherited(then, "spec")) for item, then in as_seen}
    lock = lock_after_landing(project, shown, edits, shares := Shares(project, items, account.serves))
    grants = project.plan.all_values(items, "rewrites")
    rewritten = {edit.old_path for edit in edits if edit.old_blob and is_granted(edit.old_path, grants)}
    lock = with_sections_to_audit_again(lock, project.links.refs_with_files(rewritten))
    tests = (() if proof.objection or proof.doubt else proof.tests) if proof else None
    for item in items:
        lock = with_evidence_of_item(project, lock, item, tests, account.assumptions, shares)
    return lock
