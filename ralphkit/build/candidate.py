"""Defines a verified change that waits to land, and the results that its landing can have."""

from collections.abc import Iterable
from dataclasses import dataclass

from ralphkit.build.attempt import Outcome
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Change
from ralphkit.workspace.failure import Failure


@dataclass(frozen=True, eq=False)
class Candidate:
    """Holds a verified change that waits to land."""

    # The item and the project are as the session saw them.
    item: Item
    project: Project
    outcome: Outcome


@dataclass(frozen=True)
class Landed:
    pass


@dataclass(frozen=True)
class Outdated:
    """Says that the change was good for a project that has since moved on, which costs no attempt."""

    reason: str
    # This is false if the change only has to be verified again.
    needs_a_session: bool = True
    is_a_conflict: bool = False


@dataclass(frozen=True)
class Rejected:
    """Says that the change fails on top of newer commits."""

    change: Change
    failure: Failure


LandingResult = Landed | Outdated | Rejected


def ids_of(candidates: Iterable[Candidate]) -> str:
    return ", ".join(candidate.item.id for candidate in candidates)
