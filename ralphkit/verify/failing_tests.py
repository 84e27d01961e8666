"""Guards the tests that do not pass yet, such as those written ahead of their code, against being rewritten."""

import re

from ralphkit.project.settings.keys import Gate
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.gates.junit import CaseOutcome
from ralphkit.workspace.failure import Failure

# A shorter line could be in any message.
_SHORTEST_LINE = 8


def rewritten_while_failing(context: Context, gate: Gate, old: GateRun) -> Failure | None:
    """Return a failure if the change has taken out the very line at which a test still fails."""
    files, read = context.ratchets[gate].files, context.repository.read_blob
    failing = [case for case in old.failing if case.outcome == CaseOutcome.FAILED and not files.is_exempt(case)]
    edits = (edit for edit in context.repository.edits(context.change, renames=False) if edit.path in files.altered)
    for edit in edits if failing else ():
        # What a formatter may change, such as spaces and quotes, is not compared.
        new = _squeezed(read(edit.blob)) if edit.blob else ""
        removed = [it for it in map(_squeezed, read(edit.old_blob or "").splitlines()) if it not in new]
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


def hold_failing_tests(context: Context, gate: Gate, old: GateRun) -> None:
    """Hold each altered file that a test which still fails is in, or may depend on."""
    files = context.ratchets[gate].files
    failing = [case for case in old.failing if not files.is_exempt(case)]
    with_tests = {file for case in old.cases or () for file in files.files_of(case)} if failing else set()
    for path in files.altered:
        ids = {case.id for case in failing if path not in with_tests or path in (files.files_of(case) or [path])}
        if ids:
            context.old_forms.hold(path, failing={gate.title: tuple(sorted(ids))})
