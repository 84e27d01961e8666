"""Reads what an audit has ruled on each failing acceptance test: an item has to turn it green, or it is dropped."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from ralphkit.events import Event, Notice, Remark
from ralphkit.project.account import Account
from ralphkit.project.drift.lock import Lock, WaitingTest
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.run.run import Run
from ralphkit.text import one_line, plural


@dataclass(frozen=True)
class AuditRuling:
    """Says what becomes of the failing acceptance test `id` in the file `path`."""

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


@dataclass(frozen=True)
class FailingTest:
    path: str
    id: str
    # The audit calls it by this: the end of its id, or all of it if that is not unique.
    name: str
    test: WaitingTest


def awaiting_a_ruling(lock: Lock, refs: Collection[str]) -> list[FailingTest]:
    """Return the failing tests that the audit of these sections has to rule on."""
    tests = [(path, id, test) for path, file in lock.waiting.items() for id, test in file.tests.items()]
    endings = {id: re.split("::| > ", id)[-1] for _, id, _ in tests}
    uses = Counter(endings.values())
    return [
        FailingTest(path, id, endings[id] if uses[endings[id]] == 1 else id, test)
        for path, id, test in tests
        if not test.item and test.audited_with in refs
    ]


def read_rulings(before: Project, after: Project, refs: Collection[str], said: str) -> list[AuditRuling]:
    """Return the rulings of an audit of `refs`, which has turned one plan into the other and answered with `said`."""
    if not (failing := awaiting_a_ruling(before.lock, refs)):
        return []
    unfinished = [item for item in after.plan.items if item.state != State.DONE]
    new = [item for item in unfinished if item.id not in before.plan.by_id]
    ids = {name: each.id for each in failing for name in (each.name, each.id)}
    # The longest comes first, since one title may be the start of another.
    names = rf"(?<!\w)({'|'.join(map(re.escape, sorted(ids, key=len, reverse=True)))})(?!\w)"
    drops = re.findall(rf"(?m)^[\W\d]*(?i:drop(?:ped)?)\W[^\w\n]*{names}(.*)", said)
    reasons = {ids[name]: reason.lstrip("`*:-\"' ") or "the audit gave no reason" for name, reason in drops}
    named = ((item, re.findall(names, item.to_markdown())) for item in reversed([*new, *unfinished]))
    items = {ids[name]: item for item, found in named for name in found}

    def ruling_on(each: FailingTest) -> AuditRuling:
        if each.id in reasons:
            return AuditRuling(each.path, each.id, reason=reasons[each.id])
        alike = (it for it in new if set(after.links.sections_of(it)) & {*each.test.sections, each.test.audited_with})
        if item := items.get(each.id) or next(alike, None):
            # A test may need all the parts of an item.
            return AuditRuling(each.path, each.id, after.plan.top_of(item).id, is_missing=each.id not in items)
        reason = f"the audit made no item for it. {Account.of(said).summary}".strip()
        return AuditRuling(each.path, each.id, reason=reason, is_missing=True)

    return [ruling_on(each) for each in failing]


def with_rulings(lock: Lock, rulings: Iterable[AuditRuling]) -> Lock:
    for ruling in rulings:
        file = lock.waiting[ruling.path]
        tests = {id: replace(test, item=ruling.item) if id == ruling.id else test for id, test in file.tests.items()}
        if not ruling.item:
            del tests[ruling.id]
            file = replace(file, dropped=(*file.dropped, ruling.id))
        lock = lock.with_waiting({ruling.path: replace(file, tests=tests)})
    return lock


def drop_abandoned_tests(run: Run, due: Collection[str]) -> None:
    """Drop the failing tests that have lost their item or their spec, or wait for an audit which is not `due`."""

    def commit() -> list[AuditRuling]:
        project = run.steering.sync()
        unfinished = {item.id for item in project.plan.items if item.state != State.DONE}

        def why_abandoned(test: WaitingTest) -> str:
            if not all(map(project.specs.includes_ref, test.sections)):  # It waits for another feature's item.
                return ""
            if test.is_outdated(project.specs.fingerprints) or not (test.item or test.audited_with in due):
                return "its section has changed"
            return f"{test.item} was closed without it" if test.item and test.item not in unfinished else ""

        tests = ((path, id, test) for path, file in project.lock.waiting.items() for id, test in file.tests.items())
        rulings = [AuditRuling(path, id, reason=reason) for path, id, test in tests if (reason := why_abandoned(test))]
        if rulings:
            subject = f"drop {plural(len(rulings), 'acceptance test')}"
            run.steering.commit_plan(project.plan, subject, lock=with_rulings(project.lock, rulings))
        return rulings

    for ruling in run.steering.transact(commit) if run.steering.project.lock.waiting else ():
        run.emit(ruling.event())
