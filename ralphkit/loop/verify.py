"""Judging a change, cheapest step first. What the agent says about it counts for nothing."""

from dataclasses import dataclass
from posixpath import basename

from ralphkit.loop.commands import Commands
from ralphkit.loop.failure import Failure
from ralphkit.project.plan import Item
from ralphkit.project.project import Project, matches
from ralphkit.project.settings import Gate
from ralphkit.system.repository import Change, Repository
from ralphkit.text import listing, one_line

_SUBJECT_WIDTH = 200


@dataclass(frozen=True)
class Verdict:
    """`change` is what may land or, with a failure, what is kept."""

    change: Change
    failure: Failure | None = None


def commit_message(project: Project, item: Item) -> str:
    trailers = [f"Ralph-Item: {item.id}", *(f"Ralph-Spec: {ref}" for ref in project.plan.inherited(item, "spec"))]
    return "\n".join([one_line(item.title, _SUBJECT_WIDTH), "", *trailers, ""])


def without_forbidden(repository: Repository, project: Project, change: Change) -> Change:
    """The change with the plan, and all that a session may not touch, put back."""
    files = repository.changed_files(change.base, change.tree)
    return repository.without(change, [*project.forbidden(files), *{project.plan.path}.intersection(files)])


def verify(commands: Commands, project: Project, item: Item, change: Change) -> Verdict:
    """The workspace holds `change`. What the gates leave there never reaches the verdict."""
    workspace = commands.workspace
    repository = workspace.repository

    def files_of(change: Change) -> list[str]:
        return [path for path in repository.changed_files(change.base, change.tree) if path != project.plan.path]

    def settle(tree: str) -> Change:
        """Make the workspace hold exactly what would land. A formatter does not know what is protected."""
        settled = without_forbidden(repository, project, Change(change.base, tree))
        workspace.check_out(settled, project.extras)
        return settled

    files = files_of(change)
    if failure := _no_progress(project, item, files) or _trespass(project, files):
        return Verdict(change, failure)
    change = settle(change.tree)
    if failure := commands.set_up():
        return Verdict(change, Failure.of_all([failure]))
    commands.fix()
    change = settle(workspace.snapshot())

    # A hook that reformats a file may also fail, so as to have the commit made again.
    for _ in range(2):
        failure = commands.hook("pre-commit")
        if (tree := workspace.snapshot(new_files=False)) == change.tree:
            break
        change = settle(tree)
    failures = [failure] if failure else []

    files = files_of(change)
    if failure := _no_progress(project, item, files):  # `fix` may have undone it all
        return Verdict(change, failure)
    gates = [gate for gate in project.settings.gates if not gate.paths or matches(gate.paths, files)]
    checks = [Gate(check) for each in project.plan.closed_by(item) for check in each.values("check")]
    message_file = workspace.path / ".git/COMMIT_EDITMSG"
    message_file.write_text(commit_message(project, item), encoding="utf-8")
    try:
        failures += filter(None, [commands.hook("commit-msg", [str(message_file)])])
        failures += filter(None, [*map(commands.gate, gates), *(commands.gate(check, "check") for check in checks)])
    except BaseException:  # An interrupted run keeps what the workspace holds.
        workspace.restore(change)
        raise
    return Verdict(change, Failure.of_all(failures) if failures else None)


def _no_progress(project: Project, item: Item, files: list[str]) -> Failure | None:
    """A note in a sign is no progress either, unless the item is about that sign."""
    asked_for = item.to_markdown().lower()
    if any(not project.is_sign(path) or basename(path).lower() in asked_for for path in files):
        return None
    return Failure("no_change", "the session changed nothing" + (" but signs" if files else ""))


def _trespass(project: Project, files: list[str]) -> Failure | None:
    if forbidden := project.forbidden(files):
        return Failure("protected", f"the session changed what it may not, which was put back: {listing(forbidden)}")
    return None
