"""Judging a change, cheapest step first. What the agent says about it counts for nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import basename

from ralphkit.errors import InputError, NeedsPerson
from ralphkit.events import Remark
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.project.signs import is_sign, load_signs
from ralphkit.project.trailers import commit_message
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.protection import forbidden_among, without_forbidden
from ralphkit.verify.steps.gates import GateVerdict
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure, FailureKind
from ralphkit.workspace.setup import is_set_up, set_up
from ralphkit.workspace.tidy import save_fit_files

HOOK_REMEDY = (
    "Have `setup`, `copy` or `sandbox.read` in ralphkit.yaml bring what it needs. A hook has no network, so for the "
    "pre-commit framework add `pre-commit install-hooks` to `setup`."
)


@dataclass(frozen=True)
class Verdict:
    """`change` is what may land or, with a failure, what is kept."""

    change: Change
    failure: Failure | None = None
    runs: Mapping[Gate, GateRun] = field(default_factory=dict)
    remarks: tuple[Remark, ...] = ()
    checks: tuple[str, ...] = ()


def unusable_signs(root: Path, files: Sequence[str]) -> Failure | None:
    signs = [path for path in files if is_sign(path)]
    # In the user's checkout it would lead to a file of theirs, and put that into the next prompt.
    if dangling := [path for path in signs if (root / path).is_symlink() and not (root / path).exists()]:
        return Failure("protected", f"the session made a sign a link to no file: {listing(dangling)}")
    try:
        load_signs(root, [path for path in signs if (root / path).is_file()])
    except InputError as error:
        return Failure("protected", "the session made a sign unreadable", str(error))
    return None


def verify(
    commands: Commands, project: Project, items: Sequence[Item], change: Change, before: Mapping[Gate, GateRun]
) -> Verdict:
    """The workspace holds `change`, the work on `items`. What the gates leave there never reaches the verdict."""
    return _Verification(commands, project, items, change).run(before)


class _Verification:
    def __init__(self, commands: Commands, project: Project, items: Sequence[Item], change: Change) -> None:
        self._commands, self._project, self._items = commands, project, items
        self._workspace = commands.workspace
        # It takes in what `setup`, `fix` and the pre-commit hook do.
        self.change = change

    def run(self, before: Mapping[Gate, GateRun]) -> Verdict:
        if failure := self._no_progress() or self._trespass():
            return Verdict(self.change, failure)
        self._settle(self.change.tree)
        if failure := self._repair():
            return Verdict(self.change, failure)
        pre_commit = self._pre_commit()
        if failure := self._no_progress():  # The repairs may have undone it all.
            return Verdict(self.change, failure)
        gates = GateVerdict(self._commands, self._project, self._items, self.change, before)
        try:
            failures = list(filter(None, [pre_commit, *map(self._commit_msg, self._items), *gates.on_the_change()]))
            failures = failures or list(gates.on_the_old_tests())
        except BaseException:  # An interrupted run keeps what the workspace holds.
            self._workspace.restore(self.change)
            raise
        if failures:
            return Verdict(self.change, Failure.of_all(failures))
        return Verdict(self.change, None, gates.runs, tuple(gates.remarks()), tuple(gates.checks))

    def _files(self) -> list[str]:
        changed = self._workspace.repository.changed_files(self.change.base, self.change.tree)
        return [path for path in changed if path != self._project.plan.path]

    def _settle(self, tree: str) -> None:
        """Make the workspace hold exactly what would land. A formatter does not know what is protected."""
        self.change = without_forbidden(self._workspace.repository, self._project, Change(self.change.base, tree))
        self._workspace.check_out(self.change, self._project.extras, self.change.tree == self._workspace.tree)

    def _repair(self) -> Failure | None:
        settings, refusals = self._project.settings, []
        if is_set_up(self._commands) and not settings.fix:
            return None
        if failure := set_up(self._commands):
            return Failure.of_all([failure])
        self._commands.fix()
        if settings.fix:
            refusals = save_fit_files(self._workspace, settings.limits)
        self._settle(self._workspace.snapshot())
        return Failure("refused", f"the commands under `fix` {', and '.join(refusals)}") if refusals else None

    def _no_progress(self) -> Failure | None:
        """A note in a sign is no progress either, unless the item is about that sign."""
        files, asked_for = self._files(), "".join(item.to_markdown() for item in self._items).lower()
        if any(not is_sign(path) or basename(path).lower() in asked_for for path in files):
            return None
        return Failure("no_change", "the session changed nothing" + (" but signs" if files else ""))

    def _trespass(self) -> Failure | None:
        files = self._files()
        if forbidden := forbidden_among(self._project, files):
            return Failure(
                "protected", f"the session changed what it may not, which was put back: {listing(forbidden)}"
            )
        return unusable_signs(self._workspace.path, files)

    def _pre_commit(self) -> Failure | None:
        failure = self._commands.pre_commit(self._settle)
        if failure and failure.kind == FailureKind.INFRASTRUCTURE:  # No agent can mend that.
            raise NeedsPerson(f"Your pre-commit hook cannot run in the workspace:\n\n{failure.detail}\n\n{HOOK_REMEDY}")
        return failure

    def _commit_msg(self, item: Item) -> Failure | None:
        message = commit_message(self._project.plan, item)
        failure = self._commands.commit_msg(message)
        if failure and not self._commands.commit_msg(f"feat: {message}"):  # No agent can mend that.
            raise NeedsPerson(
                f"Your commit-msg hook rejects the title of {item.id}:\n\n{failure.detail}\n\n"
                f"Titles are commit subjects, so give those in {self._project.plan.path} a prefix such as `feat: `."
            )
        return failure
