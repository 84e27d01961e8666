"""Lands the changes that wait, after verifying them again if the code has moved under them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from msgspec.structs import replace as with_changes

from ralphkit.build.landing.candidate import Candidate, Landed, LandingResult, Rejected, ids_of
from ralphkit.build.landing.commit import commit_layer
from ralphkit.build.landing.stacking import Layer, Stack, stack_up
from ralphkit.events import Event, Notice, now
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.run.job import Job
from ralphkit.run.replay import replay
from ralphkit.run.verifying import verify_again
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.gates.ratchet import lost_gains
from ralphkit.verify.pipeline import Verdict
from ralphkit.verify.steps import LANDING


def land(job: Job, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, LandingResult]]:
    """Land the changes, and yield each with its result as soon as that is known.

    If the code has moved, they must pass again on top of it: all at once, and in halves if that fails.
    """
    return _BatchLanding(job, candidates).results()


class _BatchLanding:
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
        items = (item for layer in layers for item in layer.items)
        has_no_new_check = set(project.plan.checks_of(*items)) <= set(verdict.checks)
        return replay(self._repository, verdict.change, stack.head) if is_same_code and has_no_new_check else None

    def _verify(self, stack: Stack) -> Rejected | None:
        """Verify a stack and queue it again: whole if it passes, else in halves. One change that fails is rejected."""
        batch = [layer.candidate for layer in stack.layers]
        why = f"Verifying {ids_of(batch)} {'together' if batch[1:] else 'again'}, on top of the branch."
        messages = [message for each in batch for message in each.outcome.verdict.messages]
        change = Change(stack.head, stack.layers[-1].tree)
        verdict = verify_again(self._job, stack.project, messages, change, LANDING, why)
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
            for layer, below, message in zip(layers, trees_below, verdict.messages, strict=True):
                held = verdict.held if layer is layers[-1] else {}
                alone = self._passed.get(ids_of([layer.candidate]), layer.candidate.outcome.verdict)
                events += commit_layer(self._job.run, layer, below, message, held, alone.remarks)
        self._job.run.baseline.record(self._steering.head, verdict.runs)
        for event in events:
            self._job.emit(with_changes(event, time=now()))  # They were made before the branch had moved.
