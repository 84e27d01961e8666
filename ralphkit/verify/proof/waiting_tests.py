"""Gives an item the acceptance tests that have been waiting in the lock for it to turn them green."""

import re
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from ralphkit.events import Remark
from ralphkit.languages import grammar_of
from ralphkit.languages.syntax.single_tests import without_tests
from ralphkit.languages.syntax.tokens import has_only_lost_imports
from ralphkit.project.drift.evidence import with_acceptance_tests
from ralphkit.project.drift.lock import Lock, WaitingFile
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Change, Repository
from ralphkit.text import listing
from ralphkit.verify.gates.judging_files import is_granted


def function_of(id: str) -> str:
    """Return a test's id without its parameters or its subtest, since those cannot be taken out one by one."""
    return re.sub(r"(?s)(::\w+)(\[.*\]|/.*)$", r"\1", id)


def tests_due_with(project: Project, items: Sequence[Item]) -> dict[str, list[str]]:
    """Return the ids of the tests that have to pass with these items, by file. `rewrites` on a file releases them."""
    grants = project.plan.all_values(items, "rewrites")
    return {path: ids for path, ids in _waiting_for(project, items).items() if not is_granted(path, grants)}


def text_with(path: str, file: WaitingFile, due: Collection[str]) -> str | None:
    """Return a file's text with the tests that pass and those in `due`, or None if the others cannot be taken out."""
    if not (others := [*file.dropped, *(id for id in file.tests if id not in due)]):
        return file.text
    return without_tests(grammar, file.text, others) if path not in others and (grammar := grammar_of(path)) else None


def text_in(repository: Repository, tree: str, path: str) -> str:
    return repository.read_blob(repository.blobs(tree).get(path))


def with_waiting_tests(repository: Repository, project: Project, items: Sequence[Item], change: Change) -> Change:
    """Return the change with the items' acceptance tests as they were written, or as a linter needs them tidied."""
    texts = {}
    for path, ids in tests_due_with(project, items).items():
        file, grammar = project.lock.waiting[path], grammar_of(path)
        text, on_base = text_with(path, file, ids) or file.text, text_in(repository, change.base, path) or file.landed
        text = text if on_base == file.landed else repository.union(on_base, file.landed, text)
        if not (grammar and has_only_lost_imports(grammar, text, text_in(repository, change.tree, path))):
            texts[path] = text
    return Change(change.base, repository.tree_with(change.tree, texts)) if texts else change


def without_landed_tests(
    repository: Repository, project: Project, lock: Lock, items: Sequence[Item], tree: str
) -> Lock:
    """Return `lock` once items have landed as `tree`: their tests wait no more, and are linked to their sections."""
    due = tests_due_with(project, items)
    for path, ids in _waiting_for(project, items).items():
        file, blob = lock.waiting[path], repository.blobs(tree).get(path)
        if blob:
            lock = with_acceptance_tests(lock, path, blob, {id: file.tests[id].sections for id in due.get(path, ())})
        left = {id: test for id, test in file.tests.items() if id not in ids}
        lock = lock.with_waiting({path: replace(file, tests=left, landed=text_in(repository, tree, path))})
    return lock


def with_tests_waiting_again(lock: Lock, before_landing: Lock, ids: Collection[str]) -> Lock:
    """Return `lock` with the tests that were waiting for these items, whose landing has been reverted."""
    for path, file in before_landing.waiting.items():
        if tests := {id: test for id, test in file.tests.items() if test.item in ids}:
            others = lock.waiting[path].tests if path in lock.waiting else {}
            lock = lock.with_waiting({path: replace(file, tests=tests | others)})
    return lock


def released_tests(project: Project, item: Item) -> Iterator[Remark]:
    for path in _waiting_for(project, [item]).keys() - tests_due_with(project, [item]).keys():
        names = listing(_waiting_for(project, [item])[path])
        yield Remark("dropped", item.id, f"Under `rewrites`, it did not have to pass the acceptance test {names}")


def _waiting_for(project: Project, items: Sequence[Item]) -> dict[str, list[str]]:
    closed = {each.id for each in project.plan.closed_by(*items)} if project.lock.waiting else set()

    def due_in(file: WaitingFile) -> list[str]:
        tests = file.tests.items()
        return [id for id, test in tests if test.item in closed and not test.is_outdated(project.specs.fingerprints)]

    return {path: ids for path, file in project.lock.waiting.items() if (ids := due_in(file))}
