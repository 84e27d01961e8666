"""Puts verified changes on the user's branch, which moves only to code that has passed the gates."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from msgspec.structs import replace as with_changes

from ralphkit.build.attempt import Outcome
from ralphkit.build.candidate import Candidate, Landed, LandingResult, Rejected, ids_of
from ralphkit.build.stacking import Layer, Stack, stack_up
from ralphkit.events import Event, ItemAdded, ItemLanded, Notice, Remark, now
from ralphkit.planning.intake import admit_discoveries
from ralphkit.project.drift.evidence import with_evidence_of_item, with_sections_to_audit_again
from ralphkit.project.drift.lock import Lock
from ralphkit.project.drift.records import lock_after_landing
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.trailers import commit_message
from ralphkit.run.job import Job
from ralphkit.run.replay import replay
from ralphkit.run.verifying import verify_again
from ralphkit.system.git.repository import Change
from ralphkit.system.git.trees import Edit
from ralphkit.text import listing
from ralphkit.verify.dependencies import dependency_remarks
from ralphkit.verify.gates.judging_files import is_granted
from ralphkit.verify.gates.ratchet import lost_gains
from ralphkit.verify.pipeline import Verdict
from ralphkit.verify.proof.waiting_tests import released_tests, without_landed_tests
from ralphkit.verify.steps import LANDING


def land(job: Job, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, LandingResult]]:
    """Land the changes, and yield each with its result as soon as that is known.

    If the code has moved, they must pass again on top of it: all at once, and in halves if that fails.
    """
    return _Landing(job, candidates).results()


class _Landing:
    def __init__(self, job: Job, candidates: Sequence[Candidate]) -> None:
        self._job, self._steering, self._repository = job, job.run.steering, job.run.repository
        self._batches = deque([list(candidates)])
        # These are the passing verdicts so far, keyed by the ids of the items whose changes passed together.
        self._passed = {ids_of([it]): it.outcome.verdict for it in candidates if not it.outcome.verified_remotely}

    def results(self) -> Iterator[tuple[Candidate, LandingResult]]:
        while self._batches:
            stack, landed = self._steering.transact(partial(self._commit_what_has_passed, self._batches.popleft()))
            yield from ((layer.candidate, Landed()) for layer in stack.layers[:landed])
            yield from stack.outdated
            self._batches += ([candidate] for candidate in stack.postponed)
            if not (rest := [layer.candidate for layer in stack.layers[landed:]]):
                continue
            if stack.outdated or self._steering.head != stack.head:  # The rest has to be stacked again.
                self._batches.appendleft(rest)
            elif rejected := self._verify(stack):
                yield rest[0], rejected

    def _commit_what_has_passed(self, batch: Sequence[Candidate]) -> tuple[Stack, int]:
        """Stack a batch, and commit all of it, or else its first change, if that needs no more verifying.

        Return the stack and the number of changes that were committed.
        """
        stack = stack_up(self._repository, *self._steering.snapshot(), batch)
        if stack.outdated:  # They get their results first, or an error in the commit would be reported as theirs too.
            return stack, 0
        for layers in (stack.layers, stack.layers[:1]):
            verdict = self._passed.get(ids_of(layer.candidate for layer in layers))
            if verdict and (change := self._still_valid(verdict, stack, layers)):
                self._commit([*layers[:-1], replace(layers[-1], tree=change.tree)], verdict)
                return stack, len(layers)
        return stack, 0

    def _still_valid(self, verdict: Verdict, stack: Stack, layers: Sequence[Layer]) -> Change | None:
        """Return the verdict's change on the branch, if no code, setting or `check` has changed since it passed."""
        project, moved = stack.project, self._repository.changed_files(verdict.change.base, stack.head)
        is_same_code = all(project.is_steering(path) and path.lower() != SETTINGS_FILE for path in moved)
        has_no_new_check = set(project.plan.checks_of(*(layer.item for layer in layers))) <= set(verdict.checks)
        return replay(self._repository, verdict.change, stack.head) if is_same_code and has_no_new_check else None

    def _verify(self, stack: Stack) -> Rejected | None:
        """Verify a stack and queue it again: whole if it passes, else in halves. One change that fails is rejected."""
        batch, items = [layer.candidate for layer in stack.layers], [layer.item for layer in stack.layers]
        why = f"Verifying {ids_of(batch)} {'together' if batch[1:] else 'again'}, on top of the branch."
        summaries = {id: text for each in batch for id, text in each.outcome.verdict.summaries.items()}
        change = Change(stack.head, stack.layers[-1].tree)
        verdict = verify_again(self._job, stack.project, items, change, LANDING, why, summaries)
        if len(batch) == 1 and verdict.failure:
            return Rejected(verdict.change, verdict.failure)
        if objection := verdict.failure.reason if verdict.failure else self._lost_gains(stack, verdict):
            self._job.emit(Notice(f"Together they do not pass, since {objection}."))
            half = len(batch) // 2
            self._batches.extendleft([batch[half:], batch[:half]])
        else:
            self._passed[ids_of(batch)] = verdict
            self._batches.appendleft(batch)
        return None

    def _lost_gains(self, stack: Stack, together: Verdict) -> str | None:
        """Return an objection if one change of a batch undoes tests that another adds or turns green.

        The ratchet misses that, since those tests did not pass on the base commit either.
        """
        if len(stack.layers) == 1:
            return None
        baseline = self._job.run.baseline.at(self._job.commands(stack.project), stack.project, together.change.base)
        alone = (layer.candidate.outcome.verdict.runs for layer in stack.layers)
        lost = sorted({id for runs in alone for id in lost_gains(baseline, runs, together.runs)})
        return f"what passed with one of them no longer does: {listing(lost)}" if lost else None

    def _commit(self, layers: Sequence[Layer], verdict: Verdict) -> None:
        trees_below, events = [self._steering.head, *(layer.tree for layer in layers[:-1])], list[Event]()
        with self._steering.in_one_move():
            for layer, below in zip(layers, trees_below, strict=True):
                events += self._commit_item(layer, below, verdict if layer is layers[-1] else replace(verdict, held={}))
        self._job.run.baseline.record(self._steering.head, verdict.runs)
        for event in events:
            self._job.emit(with_changes(event, time=now()))  # They were made before the branch had moved.

    def _commit_item(self, layer: Layer, below: str, verdict: Verdict) -> Iterator[Event]:
        """Commit an item's code, tick and lock entry together, and yield the events that tell of it."""
        steering, repository, candidate = self._steering, self._repository, layer.candidate
        project, seen = steering.project, candidate.project
        item, edits = project.plan.by_id[layer.item.id], repository.edits(Change(below, layer.tree))
        closed, new = project.plan.closed_by(item), admit_discoveries(project, candidate.outcome.discovered)
        plan_format = project.plan.format
        plan = plan_format.add(plan_format.tick(project.plan, closed), new)
        # The lock records the sections as the session saw them, so the next drift check finds any edit since.
        lock = lock_after_landing(project, item, seen.specs.cited(seen.plan.inherited(candidate.item, "spec")), edits)
        lock = _with_evidence(project, lock, item, edits, candidate.outcome)
        lock = without_landed_tests(repository, project, lock, item, layer.tree)
        template, summary = verdict.subject_templates.get(item.id), verdict.summaries.get(item.id, "")
        message = commit_message(project, item, template, summary)
        steering.publish(layer.tree, plan, lock.with_held(verdict.held), message, [each.id for each in new], closed)
        yield ItemLanded(item.id, item.title, steering.head, repository.changed_files(below, layer.tree), plan.counts)
        yield from self._passed.get(item.id, candidate.outcome.verdict).remarks
        yield from released_tests(project, item)
        if proof := candidate.outcome.verdict.proof:
            yield from proof.remarks(item.id)
            yield from proof.remarks_on_weak_tests(item.id)
            yield from [Notice(proof.obstacle)] if self._job.run.is_news(proof.obstacle) else []
        yield from (Remark("assumed", item.id, f"Assumed: {each}") for each in candidate.outcome.account.assumptions)
        yield from dependency_remarks(repository, edits, item.id)
        yield from (ItemAdded(each.id, each.title) for each in new)


def _with_evidence(project: Project, lock: Lock, item: Item, edits: Sequence[Edit], outcome: Outcome) -> Lock:
    """Return the lock with the item's proof and assumptions, and with the sections of its rewritten tests unaudited."""
    grants, proof = project.plan.inherited(item, "rewrites"), outcome.verdict.proof
    rewritten = {edit.old_path for edit in edits if edit.old_blob and is_granted(edit.old_path, grants)}
    lock = with_sections_to_audit_again(lock, project.links.refs_with_files(rewritten))
    tests = (() if proof.objection or proof.doubt else proof.tests) if proof else None
    return with_evidence_of_item(project, lock, item, tests, outcome.account.assumptions)
