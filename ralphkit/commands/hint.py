"""Leaving a hint for a session to come."""

from ralphkit.errors import RalphkitError
from ralphkit.project.plan.checks import item_named
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.hints import leave_hint, take_hints
from ralphkit.text import plural


def give_hint(repository: Repository, text: str, id: str | None) -> str:
    """Returns what to tell the user."""
    if id:
        plan = Project.load(repository).plan
        if (item := item_named(plan, id)).state != State.OPEN:
            raise RalphkitError(f"{id} is {item.state}. `ralphkit retry {id} TEXT` reopens it with your words.")
        if parts := [each.id for each in plan.waits_for(item) if item in plan.ancestors(each)]:
            raise RalphkitError(f"{id} is built through its sub-tasks. Name one, such as {parts[0]}.")
    leave_hint(StateFolder(repository.root), text, id)
    return f"The next attempt{f' at {id}' if id else ''} gets the hint. What should last belongs in a sign."


def clear_hints(repository: Repository, id: str | None) -> str:
    return f"Withdrew {plural(len(take_hints(StateFolder(repository.root), id)), 'hint')}."
