"""Guards the tests that do not pass yet, such as those written ahead of their code, against being rewritten."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath

from ralphkit.project.settings.keys import Gate
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_run import GateRun, cases_of
from ralphkit.verify.reports.cases import Case, CaseOutcome
from ralphkit.workspace.failure import Failure

# A shorter line could be in any message.
_SHORTEST_LINE = 8


def rewritten_while_failing(context: Context, gate: Gate, old: GateRun) -> Failure | None:
    """Return a failure if the change has taken out the very line at which a test still fails."""
    files = context.ratchets[gate].files
    failing = [case for case in old.failing if case.outcome == CaseOutcome.FAILED and not files.is_exempt(case)]
    edits = (edit for edit in context.repository.edits(context.change, renames=False) if edit.path in files.altered)
    for edit in edits if failing else ():
        # What a formatter may change, such as spaces and quotes, is not compared.
        before, now = context.repository.texts_of(edit)
        new = _squeezed(now)
        removed = [it for it in map(_squeezed, before.splitlines()) if it not in new]
        own = (case for case in failing if edit.path in files.files_of(case))
        quoted = ((case, _squeezed(_failing_lines(case.message))) for case in own)
        if rewritten := [
            case for case, text in quoted if any(len(it) >= _SHORTEST_LINE and it in text for it in removed)
        ]:
            names = listing([case.id for case in rewritten])
            return Failure(
                "gate",
                f"{names} fails, and a test may not be rewritten before it has passed",
                old.blame(rewritten).detail,
            )
    return None


def _failing_lines(message: str) -> str:
    """Return the lines that a report marks as the ones that failed, or all of it if it marks none."""
    return "\n".join(line for line in message.splitlines() if line.lstrip().startswith(">")) or message


def _squeezed(text: str) -> str:
    return re.sub(r"""[\s"'`(),;\\]""", "", text)


def weakened(cases: Iterable[Case], after: GateRun) -> list[Case]:
    """Return the tests that fail in their old form, even if that was expected, and in `after` no longer do."""
    not_passing = {case.id for case in after.cases or () if case.outcome != CaseOutcome.PASSED}
    # A strict `xfail` is reported as a failure once its bug is mended.
    failing = (it for it in cases if it.has_failed_as_expected or (it.is_failing and "[XPASS" not in it.message))
    return [case for case in failing if case.id not in not_passing]


def weakened_while_skipped(context: Context, gate: Gate, old: GateRun) -> Failure | None:
    """Return a failure if a test that was skipped or expected to fail now passes, but only in its new form."""
    before, after, files = context.baseline.get(gate), context.gate_runs[gate], context.ratchets[gate].files
    skipped = {case.id for case in cases_of(before) if case.outcome == CaseOutcome.SKIPPED}
    skipped &= {case.id for case in after.cases or ()}
    cases = weakened((case for case in old.cases or () if case.id in skipped and not files.is_exempt(case)), after)
    return old.blame(cases) if cases else None


def hold_failing_tests(context: Context, gate: Gate, old: GateRun) -> None:
    """Hold the files of each test that does not pass yet, if the change has altered it or what it may depend on."""
    files, repository = context.ratchets[gate].files, context.repository
    passed = {case.id for case in context.gate_runs[gate].cases or () if case.outcome == CaseOutcome.PASSED}
    waiting = [
        it
        for it in old.cases or ()
        if it.outcome != CaseOutcome.PASSED and it.id not in passed and not files.is_exempt(it)
    ]
    if not waiting:
        return
    with_tests = files.files_of_all(cases_of(old))
    blobs, text_of = repository.blobs(context.change.base), cache(repository.read_blob)
    for edit in (edit for edit in repository.edits(context.change, renames=False) if edit.path in files.altered):
        before, now = map(str.splitlines, repository.texts_of(edit))
        is_only_appended_to, has_lost_lines = now[: len(before)] == before, not set(before) <= set(now)
        for case in waiting:
            own = [file for file in files.files_of(case) if file in blobs]
            is_its_file = edit.path in own or not own
            is_mentioned = any(PurePosixPath(edit.path).stem in text_of(blobs[file]) for file in own)
            is_its_helper = not is_only_appended_to and (edit.path not in with_tests or is_mentioned)
            # Many tests are skipped for good, and adding to their files is no reason to hold those.
            if (is_its_file or is_its_helper) if case.is_failing else (edit.path in own and has_lost_lines):
                # The test's own file is held with its helper, or a later form of it could need the new helper.
                for path in {edit.path, *own}:
                    context.old_forms.hold(path, tests=[case.id])
