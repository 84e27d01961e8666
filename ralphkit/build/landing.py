"""Putting verified changes on the user's branch, which moves only to code that has passed the gates."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ralphkit.build.attempt import Outcome
from ralphkit.errors import NeedsPerson
from ralphkit.events import Event, ItemAdded, ItemLanded, Notice, Remark, Verifying
from ralphkit.planning.intake import admit_discoveries
from ralphkit.planning.plan_commits import still_open
from ralphkit.project.drift.lock import digest
from ralphkit.project.drift.records import as_built
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.trailers import commit_message
from ralphkit.run.replay import replay
from ralphkit.run.run import Run
from ralphkit.run.steering import Collision
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.dependencies import new_dependencies
from ralphkit.verify.gates.ratchet import lost_gains
from ralphkit.verify.pipeline import Verdict, verify
from ralphkit.workspace.setup import prepare


@dataclass(frozen=True)
class Outdated:
    """The change was good for a project that has moved on. That costs no attempt."""

    reason: str
    # It need only be judged again.
    needs_no_session: bool = False
    is_a_conflict: bool = False


class Candidate(Protocol):
    """A verified change, with the item and the project as its session saw them."""

    item: Item
    project: Project

    @property
    def verified(self) -> Outcome: ...

    def put_by(self) -> None:
        """For the next run to land."""

    def settle(self, obstacle: Verdict | Outdated | None) -> None:
        """With none, it has landed."""


def land(run: Run, batch: Sequence[Candidate]) -> None:
    """If the code has moved, changes must pass again on top of it: all at once, and in halves if that fails."""
    landing = _Landing(run, batch)
    try:
        landing.run()
    except BaseException as error:
        for candidate in landing.unsettled:
            candidate.put_by()
        if isinstance(error, Collision):
            raise NeedsPerson(
                f"The change for {_ids(landing.unsettled)} passed, but {error}. Commit or stash your work and run "
                "`ralphkit build` again: the change will land without a new session."
            ) from None
        raise


def verify_again(run: Run, project: Project, items: Sequence[Item], change: Change, why: str) -> Verdict:
    commands = run.commands(project)
    before = run.baseline.at(commands, project, change.base)
    run.emit(Verifying([item.id for item in items], why))
    prepare(commands, project, change)
    return verify(commands, project, items, change, before)


@dataclass(frozen=True)
class _Step:
    candidate: Candidate
    # As the plan has it now.
    item: Item
    # With the changes of the steps before it.
    tree: str


class _Landing:
    def __init__(self, run: Run, batch: Sequence[Candidate]) -> None:
        self._run, self.unsettled = run, list(batch)
        self._groups = deque([list(batch)])
        # What has passed the gates, by the items that it is the work of.
        self._proofs = {_ids([each]): each.verified.verdict for each in batch if not each.verified.verified_remotely}

    def run(self) -> None:
        while self._groups:
            if not self._groups[0]:
                self._groups.popleft()
            elif unproven := self._run.steering.transact(self._land_what_is_proven):
                self._verify(*unproven)

    def _verify(self, project: Project, steps: Sequence[_Step], change: Change) -> None:
        group = [step.candidate for step in steps]
        text = f"Verifying {_ids(group)} {'together' if group[1:] else 'again'}, on top of the branch."
        verdict = verify_again(self._run, project, [step.item for step in steps], change, text)
        objection = verdict.failure.reason if verdict.failure else self._undone(project, group, verdict)
        if not objection:
            self._proofs[_ids(group)] = verdict
        elif half := len(group) // 2:
            self._run.emit(Notice(f"Together they do not pass, since {objection}."))
            self._groups.popleft()
            self._groups.extendleft([group[half:], group[:half]])
        else:
            self._settle(group[0], verdict)

    def _undone(self, project: Project, group: Sequence[Candidate], together: Verdict) -> str | None:
        """The ratchet knows only the branch, and not the tests that one change of a batch adds or turns green."""
        before = self._run.baseline.at(self._run.commands(project), project, together.change.base)
        alone = (each.verified.verdict.runs for each in group if group[1:])
        lost = sorted({id for runs in alone for id in lost_gains(before, runs, together.runs)})
        return f"what passed with one of them no longer does: {listing(lost)}" if lost else None

    def _land_what_is_proven(self) -> tuple[Project, list[_Step], Change] | None:
        """Of the first group. If that is nothing, returns what has to be verified."""
        project, head = self._run.steering.snapshot()
        # Settling one that does not fit can commit, and the others stand on the old head.
        if not (steps := list(self._stacked(project, head))) or self._run.steering.head != head:
            return None
        for proven in (steps, steps[:1]):
            if change := self._proof_on(head, project, proven):
                self._publish([*proven[:-1], replace(proven[-1], tree=change.tree)])
                return None
        return project, steps, Change(head, steps[-1].tree)

    def _stacked(self, project: Project, head: str) -> Iterator[_Step]:
        """The first group's changes, each on top of those before it. Any that does not fit leaves the group."""
        tree = head
        for candidate in list(self._groups[0]):
            id, current = candidate.item.id, still_open(project.plan, candidate.item)
            if not current or digest(current, ignoring=["spec"]) != digest(candidate.item, ignoring=["spec"]):
                self._settle(candidate, Outdated(f"{id} was edited or closed while it was being built"))
            elif project.settings.review and not candidate.project.settings.review:
                self._settle(candidate, Outdated(f"`review` was turned on while {id} was being built", True))
            elif replayed := replay(self._run.repository, candidate.verified.verdict.change, tree):
                yield _Step(candidate, current, tree := replayed.tree)
            elif tree == head:
                self._settle(
                    candidate, Outdated(f"The change for {id} conflicts with newer commits", is_a_conflict=True)
                )
            else:  # What it conflicts with may yet fail.
                self._put_last(candidate)

    def _proof_on(self, head: str, project: Project, steps: Sequence[_Step]) -> Change | None:
        """It holds for as long as only steering files have changed, and the items ask for no other check."""
        if not (proof := self._proofs.get(_ids([step.candidate for step in steps]))):
            return None
        moved = self._run.repository.changed_files(proof.change.base, head)
        holds = all(project.is_steering(path) and path.lower() != SETTINGS_FILE for path in moved)
        holds &= set(project.plan.checks_of(*(step.item for step in steps))) <= set(proof.checks)
        return replay(self._run.repository, proof.change, head) if holds else None

    def _publish(self, steps: Sequence[_Step]) -> None:
        run, proof = self._run, self._proofs[_ids([step.candidate for step in steps])]
        trees = [run.steering.head, *(step.tree for step in steps)]
        with run.steering.in_one_move():
            events = [event for step, below in zip(steps, trees, strict=False) for event in self._commit(step, below)]
        run.baseline.record(run.steering.head, proof.runs)
        for event in events:
            run.emit(event)
        for step in steps:
            self._settle(step.candidate, None)

    def _commit(self, step: _Step, below: str) -> Iterator[Event]:
        """If its sections have changed since its session saw them, the next drift check sees to it."""
        steering, repository, candidate = self._run.steering, self._run.repository, step.candidate
        project, seen = steering.project, candidate.project
        item, edits = project.plan.by_id[step.item.id], repository.edits(Change(below, step.tree))
        closed, new = project.plan.closed_by(item), admit_discoveries(project, candidate.verified.discovered)
        ticked = project.plan.format.tick(project.plan, closed)
        plan = ticked.format.add(ticked, new)
        lock = as_built(project, item, seen.specs.cited(seen.plan.inherited(candidate.item, "spec")), edits)
        steering.publish(step.tree, plan, lock, commit_message(project.plan, item), [each.id for each in new], closed)
        yield ItemLanded(item.id, item.title, steering.head, repository.changed_files(below, step.tree), plan.counts)
        yield from self._proofs.get(item.id, candidate.verified.verdict).remarks
        for manifest, names in new_dependencies(repository, edits):
            yield Remark("dependency", item.id, f"Added {listing(names)} to {manifest}")
        yield from (ItemAdded(each.id, each.title) for each in new)

    def _put_last(self, candidate: Candidate) -> None:
        self._groups[0].remove(candidate)
        self._groups.append([candidate])

    def _settle(self, candidate: Candidate, obstacle: Verdict | Outdated | None) -> None:
        self.unsettled.remove(candidate)
        self._groups[0].remove(candidate)
        candidate.settle(obstacle)


def _ids(candidates: Sequence[Candidate]) -> str:
    return ", ".join(candidate.item.id for candidate in candidates)
