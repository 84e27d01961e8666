"""Reads what an audit has ruled on each failing acceptance test: an item has to turn it green, or it is dropped."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from ralphkit.events import Event, Notice, Remark
from ralphkit.project.account import Account
from ralphkit.project.drift.lock import Lock, WaitingFile, WaitingTest
from ralphkit.project.plan.item import Item, State
from ralphkit.project.project import Project
from ralphkit.run.run import Run
from ralphkit.text import one_line, plural


@dataclass(frozen=True)
class Ruling:
    path: str
    id: str
    # This item has to turn the test green. Without one, the test is dropped for `reason`.
    item: str = ""
    reason: str = ""
    # This is true if the audit has not spoken of the test at all.
    is_missing: bool = False

    def event(self) -> Event:
        if self.item:
            return Notice(f"{self.item} has to turn the acceptance test {self.id} green.")
        return Remark("dropped", None, f"Dropped the failing acceptance test {self.id}: {one_line(self.reason, 400)}")


def awaiting_a_ruling(lock: Lock, refs: Collection[str]) -> list[tuple[str, WaitingFile, dict[str, WaitingTest]]]:
    """Return each file with those of its failing tests that the audit of these sections has to rule on."""
    files = (
        (path, file, {id: test for id, test in file.tests.items() if not test.item and test.sections[0] in refs})
        for path, file in lock.waiting.items()
    )
    return [each for each in files if each[2]]


def read_rulings(before: Project, after: Project, refs: Collection[str], said: str) -> list[Ruling]:
    """Return the rulings of an audit of `refs`, which has turned one plan into the other and answered with `said`."""
    unfinished = [item for item in after.plan.items if item.state != State.DONE] if before.lock.waiting else []
    new = [item for item in unfinished if item.id not in before.plan.by_id]

    def ruling_on(path: str, id: str, test: WaitingTest) -> Ruling:
        name = re.compile(rf"(?<!\w){re.escape(id.rpartition('::')[2])}(?!\w)")
        if item := next((it for it in (*new, *unfinished) if name.search(it.to_markdown())), None):
            return Ruling(path, id, _at_the_top(after, item).id)
        if line := next((it for it in said.splitlines() if name.search(it) and "drop" in it.lower()), None):
            return Ruling(path, id, reason=name.split(line, 1)[1].lstrip("`*:- ") or line)
        if item := next((it for it in new if set(after.links.sections_of(it)) & set(test.sections)), None):
            return Ruling(path, id, _at_the_top(after, item).id)
        words = Account.of(said).summary
        return Ruling(path, id, reason=f"the audit made no item for it. {words}".strip(), is_missing=True)

    files = awaiting_a_ruling(before.lock, refs)
    return [ruling_on(path, id, test) for path, _, tests in files for id, test in tests.items()]


def _at_the_top(project: Project, item: Item) -> Item:
    """Return the top-level item that an item is part of, since a test may need all of the parts."""
    return [item, *project.plan.ancestors(item)][-1]


def with_rulings(lock: Lock, rulings: Iterable[Ruling]) -> Lock:
    for ruling in rulings:
        file = lock.waiting[ruling.path]
        tests = {id: replace(test, item=ruling.item) if id == ruling.id else test for id, test in file.tests.items()}
        if not ruling.item:
            del tests[ruling.id]
            file = replace(file, dropped=(*file.dropped, ruling.id))
        lock = lock.with_waiting({ruling.path: replace(file, tests=tests)})
    return lock


def drop_abandoned_tests(run: Run, due: Collection[str]) -> None:
    """Drop the failing tests that have lost their item, or that wait for an audit which is not among those `due`."""

    def commit() -> list[Ruling]:
        project = run.steering.sync()
        unfinished = {item.id for item in project.plan.items if item.state != State.DONE}
        rulings = [
            Ruling(path, id, reason=f"{test.item} was closed without it" if test.item else "its section has changed")
            for path, file in project.lock.waiting.items()
            for id, test in file.tests.items()
            if (test.item not in unfinished if test.item else test.sections[0] not in due)
        ]
        if rulings:
            subject = f"drop {plural(len(rulings), 'acceptance test')}"
            run.steering.commit_plan(project.plan, subject, lock=with_rulings(project.lock, rulings))
        return rulings

    for ruling in run.steering.transact(commit) if run.steering.project.lock.waiting else ():
        run.emit(ruling.event())
