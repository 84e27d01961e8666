"""Runs a gate on a change whose tests have been put back, through the gate's `only` where that tells as much."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import replace

from msgspec.structs import replace as with_changes

from ralphkit.events import Notice
from ralphkit.languages import ALL_LANGUAGES, grammar_of
from ralphkit.languages.syntax.side_effects import adds_a_patch, edits_only_tests
from ralphkit.project.patterns import matches
from ralphkit.project.settings.keys import Gate
from ralphkit.system.git.repository import Change
from ralphkit.system.git.searches import files_with_word
from ralphkit.system.git.trees import FILE_MODE, PROGRAM_MODE, Edit
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_commands import judging_patterns
from ralphkit.verify.gates.gate_run import GateRun, cases_of, for_files, run_gate, run_with_one_retry
from ralphkit.verify.reports.cases import Case
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.starting_files import StartingFiles

Objection = Callable[[GateRun], Failure | None]


def run_old_forms(context: Context, gate: Gate, old: Change, objection: Objection, wanted: Iterable[Case]) -> GateRun:
    """Return what a gate does on `old`, which the workspace holds, and which is the change with some files put back.

    If those files cannot affect any other test, they run alone, and the others keep their results with the change.
    That must yield each `wanted` test of those files, and no objection. Otherwise the whole gate decides.
    """
    if gate.only and (files := _OldTestFiles(context, gate, old)).can_run_alone():
        starting_files = StartingFiles(context.commands, old)
        if (run := files.run(wanted)) and not objection(run):
            return run
        context.commands.emit(Notice("That does not settle it, so all tests run."))
        starting_files.restore()
    return run_with_one_retry(context.commands, gate, context.baseline.get(gate), objection, old)


class _OldTestFiles:
    """Holds the files in which the old tests differ from the change's, and one gate's tests in them."""

    def __init__(self, context: Context, gate: Gate, old: Change) -> None:
        self._context, self._after, self._files = context, context.gate_runs[gate], context.ratchets[gate].files
        self._before, self._texts = context.baseline.get(gate), context.repository.texts_of
        self._known = cases_of(self._before, self._after)
        self._edits = context.repository.edits(Change(old.tree, context.change.tree), renames=False)
        self._to_run = [edit.path for edit in self._edits if edit.old_blob]
        places = {case.place: case for case in self._known}
        self._files_at = {place: self._files.files_of(case) for place, case in places.items()}
        paths = {edit.path for edit in self._edits}
        self._places = {place for place, files in self._files_at.items() if paths.intersection(files)}

    def can_run_alone(self) -> bool:
        if not (self._to_run and self._before and self._before.cases and self._after.cases):
            return False
        is_clear = all(len(self._files_at[place]) == 1 for place in self._places)
        has_others = any(case.place not in self._places for case in self._after.cases)
        # The code's own edits count too, since a test file may be all that loads a new module.
        every_edit = {*self._edits, *self._context.repository.edits(self._context.change, renames=False)}
        return (
            is_clear
            and has_others
            and all(map(self._is_to_tests_alone, self._edits))
            and not any(map(self._patches, every_edit))
            and not any(map(self._is_used_by_others, self._to_run))
        )

    def run(self, wanted: Iterable[Case]) -> GateRun | None:
        """Return the gate's results with these files' old forms, or None if they act differently by themselves."""
        gate = self._after.gate
        some = with_changes(for_files(gate, self._to_run), name=f"{gate.title}: {listing(self._to_run, 3)}")
        alone = run_gate(self._context.commands, some, reported_before=True)
        if not alone.cases or (alone.fault and not alone.failing):
            return None
        ids, seen = {case.id for case in alone.cases}, {(case.id, case.outcome) for case in self._known}
        is_whole = all(case.id in ids for case in wanted if case.place in self._places)
        if not (is_whole and all((case.id, case.outcome) in seen for case in alone.cases)):
            return None
        others = (case for case in self._after.cases or () if case.place not in self._places and case.id not in ids)
        return replace(alone, gate=gate, cases=(*alone.cases, *others))

    def _is_to_tests_alone(self, edit: Edit) -> bool:
        """Say whether an edit is to a file that has tests of its own, and to nothing in it but those and imports."""
        path, grammar = edit.path, grammar_of(edit.path)
        is_a_test_file = matches(self._context.project.settings.tests, [path]) and not (
            self._files.is_script(path) or matches(ALL_LANGUAGES.runner_files, [path])
        )
        is_plain = {edit.old_mode, edit.mode} <= {FILE_MODE, PROGRAM_MODE, "000000"}
        ids = {case.id for case in self._known if self._files_at[case.place] == [path]}
        return bool(
            grammar and is_a_test_file and is_plain and ids and edits_only_tests(grammar, *self._texts(edit), ids)
        )

    def _patches(self, edit: Edit) -> bool:
        return bool(edit.blob and (grammar := grammar_of(edit.path)) and adds_a_patch(grammar, *self._texts(edit)))

    def _is_used_by_others(self, path: str) -> bool:
        """Say whether another test or helper has the file's name, as it would to import it."""
        context, name = self._context, posixpath.splitext(posixpath.basename(path))[0]
        endings = [f"*{ending}" for ending in ALL_LANGUAGES.source_endings]
        others = set(files_with_word(context.repository, context.change.tree, name, endings)) - {path}
        return matches(judging_patterns(context.project.settings), others)
