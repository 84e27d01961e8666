"""Implements `hint`, which leaves a hint for a coming session, or withdraws hints."""

from ralphkit.errors import RalphkitError
from ralphkit.project.plan.checks import item_named
from ralphkit.project.plan.item import State
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import load_settings
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.hints import hints_by_file, leave_hint, take_hint
from ralphkit.text import plural


def give_hint(repository: Repository, text: str, id: str | None) -> str:
    """Leave a hint for the next attempt, or for the next at one item. Return what to tell the user."""
    path = ""
    if id:
        path = (plan := Project.load(repository).plan).path
        if (item := item_named(plan, id)).state != State.OPEN:
            raise RalphkitError(f"{id} is {item.state}. `ralphkit retry {id} TEXT` reopens it with your words.")
        if parts := [each.id for each in plan.waits_for(item) if item in plan.ancestors(each)]:
            raise RalphkitError(f"{id} is built through its sub-tasks. Name one, such as {parts[0]}.")
    leave_hint(StateFolder(repository.root), text, id, path)
    return f"The next attempt{f' at {id}' if id else ''} gets the hint. What should last belongs in a sign."


def withdraw_hint(repository: Repository, name: str) -> str:
    """Withdraw one hint, which is known by the name of its file, and return what to tell the user."""
    if not any(file.stem == name and take_hint(file) for file in hints_by_file(StateFolder(repository.root))):
        raise RalphkitError("That hint waits no longer: an attempt has taken it, or it has been withdrawn.")
    return "Withdrew the hint."


def clear_hints(repository: Repository, id: str | None) -> str:
    """Withdraw all waiting hints, or those that were left for one item. Return what to tell the user."""
    plan = load_settings(repository.root).plan if id else ""
    hints = hints_by_file(StateFolder(repository.root), plan)
    count = sum(take_hint(file) for file, hint in hints.items() if not id or hint.item == id)
    return f"Withdrew {plural(count, 'hint')}."
