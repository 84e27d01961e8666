"""Finds the sections that count as proved, though mutants have shown little or nothing of their tests."""

from collections.abc import Iterable

from ralphkit.commands.review.queue import ReviewQueue
from ralphkit.commands.trace import Trace

# This has the reasons to doubt each such section's proof, by the section's ref.
Weaknesses = dict[str, list[str]]
# These risks say that a change's tests missed most mutants, or met none.
_KINDS = ("survivor", "unchecked")


def weaknesses_of(traces: Iterable[Trace], queue: ReviewQueue) -> Weaknesses:
    """Return what the review holds against the tests of each proved section. Only an item's last landing counts."""
    proved = [trace for trace in traces if trace.proved]
    changes = {change.commit: change for change in queue.all_landed_here()} if proved else {}

    def reasons(trace: Trace) -> list[str]:
        own = (changes[each.commit] for each in trace.commits if each.commit in changes)
        last = {id: change for change in own for id in change.ids}
        found = ((change, risk) for change in last.values() for risk in change.risks if risk.kind in _KINDS)
        return list(dict.fromkeys(f"{', '.join(change.ids)}: {risk.text}" for change, risk in found))

    return {trace.spec: found for trace in proved if (found := reasons(trace))}
