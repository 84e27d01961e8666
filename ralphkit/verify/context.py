"""Defines what a step is given: the change, the workspace that holds it, and what earlier steps have found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from ralphkit.events import Remark
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.project.settings.subject_template import SubjectTemplate
from ralphkit.session.sessions import EndedSession, Sessions
from ralphkit.system.git.repository import Change, Repository
from ralphkit.verify.gates.gate_run import GateRun
from ralphkit.verify.gates.ratchet import Ratchet
from ralphkit.verify.old_forms import OldForms
from ralphkit.verify.protection import without_forbidden
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.workspace import Workspace


@dataclass
class Context:
    commands: Commands
    project: Project
    change: Change
    """This is what would land. It follows the workspace whenever a step calls `take_in`."""
    items: Sequence[Item] = ()
    """The change is the work of these. There are several in a batch, and none in `loop`."""
    baseline: Mapping[Gate, GateRun] = field(default_factory=dict)
    """This is what the gates did on the commit under the change."""
    session: EndedSession | None = None
    """This session has just made the change. There is none when a change is verified again."""
    sessions: Sessions | None = None
    """A step that asks an agent starts its session here."""
    attempt: int = 1
    permitted_part: Callable[[Change], Change] | None = None
    """This takes out of a change what may not be committed, where the rules of `build` do not apply."""
    is_lenient: bool = False
    """`loop` sets this. It commits what it can, where `build` would refuse the change or end the run."""
    commit_message: str = ""
    """`loop` sets this too, as it has no items to take a message from."""

    # Steps fill these in.
    gate_runs: dict[Gate, GateRun] = field(default_factory=dict)
    ratchets: dict[Gate, Ratchet] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    subject_templates: dict[str, SubjectTemplate] = field(default_factory=dict)

    @property
    def workspace(self) -> Workspace:
        return self.commands.workspace

    @property
    def repository(self) -> Repository:
        return self.workspace.repository

    @property
    def paths(self) -> list[str]:
        """List the files that the change adds, edits or deletes."""
        return self.repository.changed_files(self.change.base, self.change.tree)

    @property
    def paths_besides_plan(self) -> list[str]:
        return [path for path in self.paths if path != self.project.plan.path]

    @property
    def checks(self) -> list[str]:
        """List the `check` commands of the items, and of the parents that they complete."""
        return self.project.plan.checks_of(*self.items)

    @property
    def grants(self) -> list[str]:
        """List the tests that the items' `rewrites` fields allow the change to alter."""
        return [grant for item in self.items for grant in self.project.plan.inherited(item, "rewrites")]

    @cached_property
    def old_forms(self) -> OldForms:
        """Return the old forms of the files that judge the change. Use it only after the last `take_in`."""
        return OldForms(self.repository, self.project.lock, self.change, self.grants)

    def take_in(self, tree: str) -> None:
        """Make `tree` the change, with protected files put back, and make the workspace hold exactly that."""
        permitted_part = self.permitted_part or partial(without_forbidden, self.repository, self.project)
        self.change = permitted_part(Change(self.change.base, tree))
        self.workspace.check_out(self.change, self.project.private_files, self.change.tree == self.workspace.tree)
