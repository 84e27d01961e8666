"""Defines `Step`, the extension point for a check of a change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ralphkit.project.settings.keys import Settings
from ralphkit.verify.context import Context
from ralphkit.workspace.failure import Failure, FailureKind


@dataclass(frozen=True)
class Stage:
    """Names a way in which a change can fail, and says what the loop does about it."""

    name: str
    """Events and saved progress have this as the failure's `stage`, so it must never change."""
    label: str = ""
    """The dashboard's chart shows this, if the name alone would not be understood."""
    advice: str = ""
    """The next session is told this, in place of the usual advice for a failed test or a compile error."""
    detail_heading: str = ""
    """If there is no `advice`, the next session reads this above the failure's detail."""
    is_appealed_at_once: bool = False
    """If true, the fault is as likely the plan's as the agent's, so a planner looks at it after the first failure."""
    leaves_a_whole_change: bool = True
    """If true, the failed change is worth verifying again once an appeal has edited the item."""
    repeat_is_a_dead_end: bool = True
    """If true, failing twice in the same way makes the next attempt start from a clean tree."""

    def failure(self, reason: str, detail: str = "", kind: FailureKind | None = None) -> Failure:
        """Make a failure. Line numbers and timings go in `detail`, where they do not make it count as a new one."""
        return Failure(self.name, reason, detail, kind)


@dataclass(frozen=True)
class Step:
    """Checks one thing about a change."""

    run: Callable[[Context], Iterable[Failure]]
    """This yields a failure for each thing that is wrong, and nothing if the change passes."""
    stage: Stage
    is_wanted: Callable[[Settings], bool] = lambda _: True
    """This says whether a project's settings ask for the step."""
    runs_on_landing: bool = True
    """If true, the step runs again when a verified change has to be put on top of newer commits."""
    overrides_others: bool = False
    """If true, its failure ends its round at once, and is the only one reported."""


# The steps of a round all run even if one fails, so that the next session learns of every failure at once.
Round = Sequence[Step]
