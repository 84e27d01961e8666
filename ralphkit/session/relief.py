"""Has the fallback take over a session while its own agent is at a usage limit."""

from collections.abc import Callable, Sequence
from math import inf
from typing import TypeVar

from ralphkit.agents.faults import AgentFault, ModelRefused
from ralphkit.agents.roster import Assignment, Roster
from ralphkit.events import Emit, Notice
from ralphkit.session.meter import BaseMeter, WaitTooLong
from ralphkit.text import duration

T = TypeVar("T")
# A shorter wait is sat out, since a fresh session has to read the project again.
_LONGEST_WAIT = 180


def with_relief(
    roster: Roster, candidates: Sequence[Assignment], meter: BaseMeter, emit: Emit, work: Callable[[Assignment], T]
) -> T:
    """Have the first of the candidates that is not at a usage limit do the work. If all are, wait for one."""
    first, *fallbacks = candidates
    while True:
        fallbacks = [each for each in fallbacks if each.name not in roster.given_up]
        chosen = min([first, *fallbacks], key=roster.seconds_of_rest)
        if seconds := roster.seconds_of_rest(chosen):
            meter.wait(seconds, f"the fallback cannot work either, and {chosen.name} is the first to be free")
        if roster.has_come_back(chosen) and chosen is first:
            emit(Notice(f"The usage limit is over, so {chosen.name} works again: {chosen.agent.describe()}."))
        meter.patience = _LONGEST_WAIT if fallbacks else inf
        try:
            return work(chosen)
        except WaitTooLong as limit:
            roster.rest(chosen, limit.seconds)
            if not roster.seconds_of_rest(spare := min([first, *fallbacks], key=roster.seconds_of_rest)):
                why = f"{chosen.name} has to wait {duration(limit.seconds)}, as {limit}"
                emit(Notice(f"{why}. Until then {spare.name} takes over: {spare.agent.describe()}."))
        except AgentFault as fault:
            if chosen is first or isinstance(fault, ModelRefused):
                raise
            # A run with a broken fallback must do no worse than one with none.
            roster.given_up.add(chosen.name)
            emit(Notice(f"The fallback {chosen.name} is given up for this run. {fault}"))
        finally:
            meter.patience = inf
