"""Picks the mutants of a change, and judges what became of each."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from ralphkit.events import Survivor
from ralphkit.languages import grammar_of
from ralphkit.languages.syntax.grammar import Grammar
from ralphkit.languages.syntax.mutants import Mutant, joined, mutants_of
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.git.trees import Edit
from ralphkit.system.user_files import MOST_BYTES
from ralphkit.verify.gates.gate_run import GateRun, count_passed
from ralphkit.verify.reports.cases import CaseOutcome
from ralphkit.workspace.failure import FailureKind

# With a guard negated, such code could do harm to a machine that no sandbox protects.
_DESTROYS = re.compile(r"rmtree|rmSync|rimraf|RemoveAll|remove_dir_all|rm_rf?|rm -[rf]|\bunlink|\bkill(pg)?\(")
_MOST_FILES = 50


class Fate(Enum):
    # A test's assertion has failed.
    DIED = auto()
    SURVIVED = auto()
    # It did not compile, or it crashed or hung. Any test that merely runs the code would notice that.
    SHOWED_NOTHING = auto()


@dataclass(frozen=True)
class MutatedFile:
    edit: Edit
    grammar: Grammar
    text: str
    mutant: Mutant

    def __str__(self) -> str:
        return str(self.as_survivor())

    def as_survivor(self) -> Survivor:
        return Survivor(self.edit.path, self.mutant.line, self.mutant.fault)

    def put_into(self, repository: Repository, change: Change) -> Change:
        blob = repository.write_blob(self.edit.path, self.mutant.applied_to(self.text))
        return Change(change.base, repository.with_entries(change.tree, {self.edit.path: (self.edit.mode, blob)}))

    def fate_in(self, run: GateRun, control: GateRun) -> Fate:
        """Compare a run of the tests on the mutant with `control`, which ran them on the change itself."""
        if control.cases is None:
            if not run.fault:
                return Fate.SURVIVED
            has_run = run.fault.kind not in (FailureKind.COMPILE, FailureKind.TIMEOUT)
            return Fate.DIED if has_run and not self._is_a_crash(run.fault.detail) else Fate.SHOWED_NOTHING
        failed_anyway = {case.id for case in control.failing}
        failed = [case for case in run.failing if case.id not in failed_anyway]
        if any(case.outcome == CaseOutcome.FAILED and not self._is_a_crash(case.message) for case in failed):
            return Fate.DIED
        have_all_passed = not failed and count_passed(run.cases or ()) >= count_passed(control.cases)
        return Fate.SURVIVED if have_all_passed else Fate.SHOWED_NOTHING

    def _is_a_crash(self, message: str) -> bool:
        crash, assertion = self.grammar.crash, self.grammar.assertion
        return bool(crash and re.search(crash, message) and not re.search(assertion, message))


def mutants_in_order(
    repository: Repository, change: Change, edits: Iterable[Edit], is_confined: bool
) -> list[MutatedFile]:
    """Return the mutants of the changed lines, spread over those lines, with faults in the logic first.

    The order is seeded by the faults themselves, so an attempt that only adds tests meets the same mutants again.
    """
    files = sorted((edit for edit in edits if edit.blob and grammar_of(edit.path)), key=lambda it: _seed(it.path))
    found = [it for edit in files[:_MOST_FILES] for it in _mutants_of_file(repository, change, edit, is_confined)]
    found.sort(key=lambda it: (not it.mutant.is_in_logic, _seed(f"{it.edit.path} {it.mutant.fault}")))
    taken = Counter[tuple[str, int]]()

    def rank(each: MutatedFile) -> tuple[bool, int]:
        taken[each.edit.path, each.mutant.line] += 1
        return not each.mutant.is_in_logic, taken[each.edit.path, each.mutant.line]

    return sorted(found, key=rank)


def without_all_exits(mutants: Iterable[MutatedFile]) -> list[MutatedFile]:
    """Return the files with every exit dropped that one of these mutants drops, or none if there are not several."""
    exits = [each for each in mutants if each.mutant.drops_an_exit]
    files = {each.edit.path: each for each in exits} if len(exits) > 1 else {}
    return [
        replace(file, mutant=joined(file.text, [each.mutant for each in exits if each.edit.path == path]))
        for path, file in files.items()
    ]


def _mutants_of_file(repository: Repository, change: Change, edit: Edit, is_confined: bool) -> Iterator[MutatedFile]:
    grammar, text = grammar_of(edit.path), repository.read_blob(edit.blob)
    # Writing back a file that is not UTF-8 would change more than the one fault.
    if grammar and len(text) <= MOST_BYTES and "\ufffd" not in text and (is_confined or not _DESTROYS.search(text)):
        mutants = mutants_of(grammar, text, repository.changed_lines(change, edit))
        yield from (MutatedFile(edit, grammar, text, mutant) for mutant in mutants)


def _seed(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
