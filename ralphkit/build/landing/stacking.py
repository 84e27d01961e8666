"""Puts a batch of verified changes one on top of another, on the branch as it is now."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ralphkit.build.landing.candidate import Candidate, Outdated, ids_of
from ralphkit.planning.plan_commits import still_open
from ralphkit.project.drift.lock import item_digest
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.run.replay import replay, replay_in_part
from ralphkit.system.git.repository import Repository
from ralphkit.text import listing


@dataclass(frozen=True)
class Layer:
    candidate: Candidate
    # These are the candidate's items as the plan has them now.
    items: list[Item]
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
        ids, change = ids_of([candidate]), candidate.outcome.verdict.change
        if edited := next((item for item in candidate.items if not _is_as_it_was(project, item)), None):
            stack.outdated.append((candidate, Outdated(f"{edited.id} was edited or closed while it was being built")))
        elif project.settings.review and not candidate.project.settings.review:
            reason = f"`review` was turned on while {ids} was being built"
            stack.outdated.append((candidate, Outdated(reason, needs_a_session=False)))
        elif replayed := replay(repository, change, top):
            top = replayed.tree
            stack.layers.append(Layer(candidate, [project.plan.by_id[item.id] for item in candidate.items], top))
        elif top == head:
            _, paths = replay_in_part(repository, change, head)
            reason = f"The change for {ids} conflicts with newer commits in {listing(paths, 3)}"
            stack.outdated.append((candidate, Outdated(reason, conflicts=paths)))
        else:
            stack.postponed.append(candidate)
    return stack


def _is_as_it_was(project: Project, item: Item) -> bool:
    current = still_open(project.plan, item)
    return current is not None and item_digest(current, ignoring=["spec"]) == item_digest(item, ignoring=["spec"])
