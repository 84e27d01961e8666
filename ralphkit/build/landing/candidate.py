"""Defines a verified change that waits to land, and the results that its landing can have."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ralphkit.build.attempt import Outcome
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Change
from ralphkit.workspace.failure import Failure


@dataclass(frozen=True, eq=False)
class Candidate:
    """Holds a verified change that waits to land."""

    # The items and the project are as the session saw them. There are several in a group.
    items: Sequence[Item]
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
    # It conflicts with newer commits in these files.
    conflicts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Rejected:
    """Says that the change fails on top of newer commits."""

    change: Change
    failure: Failure


LandingResult = Landed | Outdated | Rejected


def ids_of(candidates: Iterable[Candidate]) -> str:
    return ", ".join(item.id for candidate in candidates for item in candidate.items)
