"""Puts a batch of verified changes one on top of another, on the branch as it is now."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ralphkit.build.candidate import Candidate, Outdated
from ralphkit.planning.plan_commits import still_open
from ralphkit.project.drift.lock import item_digest
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.replay import replay
from ralphkit.system.git.repository import Repository


@dataclass(frozen=True)
class Layer:
    candidate: Candidate
    # This is the item as the plan has it now.
    item: Item
    # This tree has the candidate's change and those of the layers below it.
    tree: str


@dataclass(frozen=True)
class Stack:
    project: Project
    head: str
    layers: list[Layer] = field(default_factory=list)
    # These cannot land at all.
    outdated: list[tuple[Candidate, Outdated]] = field(default_factory=list)
    # These conflict with a layer, which may yet fail, so they are tried again after it.
    postponed: list[Candidate] = field(default_factory=list)


def stack_up(repository: Repository, project: Project, head: str, batch: Iterable[Candidate]) -> Stack:
    """Replay each change on top of the one before, starting at `head`, and set aside those that do not fit."""
    stack, top = Stack(project, head), head
    for candidate in batch:
        id, current = candidate.item.id, still_open(project.plan, candidate.item)
        if not current or item_digest(current, ignoring=["spec"]) != item_digest(candidate.item, ignoring=["spec"]):
            stack.outdated.append((candidate, Outdated(f"{id} was edited or closed while it was being built")))
        elif project.settings.review and not candidate.project.settings.review:
            reason = f"`review` was turned on while {id} was being built"
            stack.outdated.append((candidate, Outdated(reason, needs_a_session=False)))
        elif replayed := replay(repository, candidate.outcome.verdict.change, top):
            top = replayed.tree
            stack.layers.append(Layer(candidate, current, top))
        elif top == head:
            reason = f"The change for {id} conflicts with newer commits"
            stack.outdated.append((candidate, Outdated(reason, is_a_conflict=True)))
        else:
            stack.postponed.append(candidate)
    return stack
