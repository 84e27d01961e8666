"""Defines what a person is shown of a verified change under `build --step`, and the answers that they can give."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from ralphkit.project.patterns import matches
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.process.halt import Halt
from ralphkit.verify.gates.gate_commands import judging_patterns


class Choice(Enum):
    LAND = "land"
    SKIP = "skip"
    QUIT = "quit"


@dataclass(frozen=True)
class Retry:
    """Sends the change back to another session, with the person's hint."""

    hint: str


@dataclass(frozen=True)
class Proposal:
    """Holds a verified change as the person is shown it."""

    items: Sequence[Item]
    # These are two diffs: one of the tests and other files that judge the change, and one of the rest.
    tests: str
    code: str

    @classmethod
    def of(cls, repository: Repository, project: Project, items: Sequence[Item], change: Change) -> "Proposal":
        paths = repository.changed_files(change.base, change.tree)
        tests = [path for path in paths if matches(judging_patterns(project.settings), [path])]
        code = repository.without(change, tests)
        return cls(items, repository.diff(Change(code.tree, change.tree)), repository.diff(code))


class Approver(Protocol):
    """Asks a person whether a verified change may land."""

    def judge(self, proposal: Proposal, halt: Halt) -> Choice | Retry: ...
