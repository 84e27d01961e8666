"""Has acceptance tests written for sections that are due for an audit, lands those that pass, and keeps the others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from ralphkit.events import Notice, PhaseStarted, Remark
from ralphkit.languages import grammar_of
from ralphkit.languages.syntax.single_tests import places_of_tests
from ralphkit.planning.acceptance.blind_session import write_blind
from ralphkit.planning.acceptance.trial import FileResult, Trial
from ralphkit.planning.brief import scopes_for
from ralphkit.planning.scope import Goal, Scope, ShownSection
from ralphkit.project.drift.evidence import with_acceptance_tests
from ralphkit.project.drift.lock import Lock, WaitingFile, WaitingTest
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.job import Job
from ralphkit.run.replay import replay
from ralphkit.run.run import Run
from ralphkit.run.verifying import confirm_base, verify_again
from ralphkit.system.git.repository import Change
from ralphkit.text import listing, plural
from ralphkit.verify.pipeline import Verdict
from ralphkit.verify.proof.waiting_tests import text_in, text_with
from ralphkit.verify.steps import LANDING, repairs

_REF = re.compile(r"[\w./-]+\.md(?:#[\w-]+)?")


def write_acceptance_tests(run: Run, refs: Sequence[str]) -> None:
    """Write tests for those of these sections that have had none for their present text."""
    project = run.steering.project
    sections = (project.specs.sections[ref] for ref in refs)
    due = [it for it in sections if project.links.record(it.ref).tested != it.fingerprint]
    for scope in scopes_for(project, Goal.AUDIT, [ShownSection(it.ref, (), it.text) for it in due]):
        run.budget.check_stop()
        run.emit(PhaseStarted(f"Writing acceptance tests for {plural(len(scope.refs), 'section')}"))
        project, head = run.steering.snapshot()
        change, mishap = write_blind(run, project, head, scope)
        if mishap or not run.repository.changed_files(head, change.tree):
            text = f"No acceptance test for {listing(scope.refs, 3)}, since the session {mishap or 'wrote none'}"
            run.emit(Remark("unchecked", None, text))
            continue
        ref = run.kept_work.keep(Item("acceptance tests", "acceptance"), change)
        if obstacle := _AcceptanceLanding(Job(run), scope).land(change):
            run.emit(Remark("unchecked", None, f"Acceptance tests did not land, since {obstacle}: git show {ref}"))
        else:
            run.kept_work.discard(ref)


@dataclass(frozen=True)
class _TestFile:
    path: str
    # By id, these are the sections of each test that passes.
    passing: Mapping[str, Sequence[str]]
    waiting: WaitingFile


class _AcceptanceLanding:
    """Runs the tests that a session has written for a scope, and commits what comes of them."""

    def __init__(self, job: Job, scope: Scope) -> None:
        self._job, self._scope, self._run, self._repository = job, scope, job.run, job.run.repository

    def land(self, written: Change) -> str | None:
        """Commit the tests that pass, and put the others into the lock. Return why none could land, if so."""
        while True:
            project, head = self._run.steering.snapshot()
            if not (change := replay(self._repository, written, head)):
                return "they conflict with newer commits"
            why, commands = "Running the acceptance tests.", self._job.commands(project)
            # A test that fails becomes an item, so it must not fail for the base's sake.
            confirm_base(self._job, project, head, self._run.baseline.at(commands, project, head))
            change = verify_again(self._job, project, (), change, [[repairs.STEP]], why).change
            results = Trial(commands, project, self._run.baseline.at(commands, project, head), change).results()
            if not any(result.passing or result.failing for result in results.values()):
                return "no gate runs them"
            files = [self._read(project, change, path, result) for path, result in results.items()]
            verdict = self._verify(project, change, files)
            if self._run.steering.transact(partial(self._commit, verdict, files)):
                return verdict.failure.reason if verdict.failure else None

    def _read(self, project: Project, change: Change, path: str, result: FileResult) -> _TestFile:
        old, text = (text_in(self._repository, tree, path) for tree in (change.base, change.tree))
        sections = dict(self._sections_of(project, path, text, [*result.passing, *result.failing]))
        tests = {id: self._waiting(project, message, sections[id]) for id, message in result.failing.items()}
        waiting = WaitingFile(text, tests, landed=old)
        if text_with(path, waiting, ()) is None:  # The failing tests cannot be taken out, so the whole file waits.
            message = "\n\n".join(result.failing.values())
            all_refs = tuple(dict.fromkeys(ref for id in tests for ref in sections[id]))
            return _TestFile(path, {}, replace(waiting, tests={path: self._waiting(project, message, all_refs)}))
        return _TestFile(path, {id: sections[id] for id in result.passing}, waiting)

    def _waiting(self, project: Project, message: str, refs: Sequence[str]) -> WaitingTest:
        due = next(filter(self._scope.refs.__contains__, refs), self._scope.refs[0])
        fingerprints = project.specs.fingerprints | self._scope.specs.fingerprints
        return WaitingTest(message, {ref: fingerprints[ref] for ref in refs}, audited_with=due)

    def _sections_of(
        self, project: Project, path: str, text: str, ids: Sequence[str]
    ) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield each test with the sections that it names, or else its file does, or else all of the session's."""
        places = places_of_tests(grammar, text, ids) if (grammar := grammar_of(path)) else {}
        for id in ids:
            own = " ".join(text[start:end] for start, end in places.get(id, ()))
            named = ([it.ref for it in project.specs.cited(_REF.findall(part))] for part in (own, text))
            yield id, tuple(next(filter(None, named), self._scope.refs))

    def _verify(self, project: Project, change: Change, files: Sequence[_TestFile]) -> Verdict:
        """Verify the change without its failing tests or, if what is left of their files is at fault, without those."""
        mixed = [file for file in files if file.waiting.tests]
        trimmed = {file.path: text_with(file.path, file.waiting, ()) or "" for file in mixed if file.passing}
        without_mixed = self._repository.without(change, [file.path for file in mixed])
        trees = dict.fromkeys([self._repository.tree_with(without_mixed.tree, trimmed), without_mixed.tree])
        verdict = Verdict(Change.at(change.base))
        for tree in (tree for tree in trees if self._repository.changed_files(change.base, tree)):
            why = "Verifying the acceptance tests that pass."
            verdict = verify_again(self._job, project, (), Change(change.base, tree), LANDING, why)
            if not verdict.failure:
                break
        return verdict

    def _commit(self, verdict: Verdict, files: Sequence[_TestFile]) -> bool:
        """Commit the verdict's change if it has passed, and the lock in any case. Return False if code has moved."""
        steering, repository, base = self._run.steering, self._repository, verdict.change.base
        project = steering.sync()
        change = replay(repository, Change.at(base) if verdict.failure else verdict.change, steering.head)
        if not change or project.code_among(repository.changed_files(base, steering.head)):
            return False
        landed = {edit.path: edit.blob for edit in repository.edits(change, renames=False) if edit.blob}
        lock = self._recorded(project.lock.with_held(verdict.held), files, landed)
        message = steering.own_message(f"add acceptance tests for {plural(len(self._scope.refs), 'section')}")
        steering.publish(change.tree, project.plan, lock, message)
        self._run.baseline.record(steering.head, verdict.runs)
        passed = sum(len(file.passing) for file in files if file.path in landed)
        failed = sum(len(file.waiting.tests) for file in files)
        self._run.emit(Notice(f"Landed {plural(passed, 'acceptance test')}. The audit gets the {failed} that fail."))
        return True

    def _recorded(self, lock: Lock, files: Sequence[_TestFile], landed: Mapping[str, str]) -> Lock:
        for file in files:
            waiting = file.waiting
            if blob := landed.get(file.path):
                waiting = replace(waiting, landed=self._repository.read_blob(blob))
                lock = with_acceptance_tests(lock, file.path, blob, file.passing)
            lock = lock.with_waiting({file.path: waiting})
        tested = (ref for ref in self._scope.completed if ref in lock.sections)
        fingerprints = self._scope.specs.fingerprints
        return lock.with_records({ref: replace(lock.sections[ref], tested=fingerprints[ref]) for ref in tested})
