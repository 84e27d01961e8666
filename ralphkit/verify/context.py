"""Defines what a step is given: the change, the workspace that holds it, and what earlier steps have found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from ralphkit.events import Remark
from ralphkit.project.commit_messages import Message
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Gate
from ralphkit.session.sessions import EndedSession, Sessions
from ralphkit.system.git.repository import Change, Repository
from ralphkit.verify.gates.gate_commands import is_a_linter
from ralphkit.verify.gates.gate_run import GateRun, cases_of
from ralphkit.verify.gates.judging_files import JudgingFiles
from ralphkit.verify.gates.ratchet import Ratchet
from ralphkit.verify.old_forms import OldForms
from ralphkit.verify.proof.changed_code import ChangedCode
from ralphkit.verify.proof.evidence import Proof
from ralphkit.verify.proof.item_tests import ItemTests
from ralphkit.verify.proof.renamed_tests import renamed_test_files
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
    """The change is the work of these. There are several in a group or a batch, and none in `loop`."""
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
    stand_in: Item | None = None
    """`verify` has no items either, and gives here the `kind` and `rewrites` that one could have."""
    messages: list[Message] = field(default_factory=list)
    """These are for the commits that would land the items. A step alters one that the user's hook rejects."""
    conflicted: Sequence[str] = ()
    """An earlier form of the change was in conflict with the branch in these files."""

    # Steps fill these in.
    gate_runs: dict[Gate, GateRun] = field(default_factory=dict)
    # These gates are not in the settings, and test the packages that have none.
    extra_gate_runs: list[GateRun] = field(default_factory=list)
    proof: Proof | None = None
    ratchets: dict[Gate, Ratchet] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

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
    def item_id(self) -> str | None:
        """Return the id that remarks on the change go under."""
        return self.items[-1].id if self.items else None

    @property
    def kind(self) -> str | None:
        """Return the kind of item that excuses the change from proof, or None if it needs proof."""
        return next(filter(None, map(self.project.plan.kind_of, self._granting)), None)

    @property
    def rewrites(self) -> list[str]:
        return self.project.plan.all_values(self._granting, "rewrites")

    @cached_property
    def renamed_tests(self) -> list[str]:
        """List the test files that a refactoring has only renamed things in. Use it only after the last `take_in`."""
        is_a_refactoring = "refactor" in map(self.project.plan.kind_of, self._granting)
        known = cases_of(*self.baseline.values())
        return renamed_test_files(self.repository, self.project, self.change, known) if is_a_refactoring else []

    @property
    def grants(self) -> list[str]:
        """List the tests that the change may alter."""
        return [*self.rewrites, *self.renamed_tests]

    @property
    def _granting(self) -> Sequence[Item]:
        return [self.stand_in] if self.stand_in else self.items

    @cached_property
    def item_tests(self) -> list[ItemTests]:
        """Return the change's own tests, for each gate that has run tests. Use it only after the gates."""
        edits, settings = self.repository.edits(self.change, renames=False), self.project.settings

        def tests_in(run: GateRun) -> ItemTests:
            files = JudgingFiles(self.repository, settings, run.gate, self.change.base, edits, (), run.cases or ())
            return ItemTests(self.commands, self.change, files, self.baseline.get(run.gate), run)

        return [tests_in(run) for run in (*self.gate_runs.values(), *self.extra_gate_runs) if not is_a_linter(run.gate)]

    @cached_property
    def changed_code(self) -> ChangedCode:
        judging = {path for tests in self.item_tests for path in (*tests.files.altered, *tests.files.added)}
        return ChangedCode(self.repository, self.project, self.change, judging)

    @cached_property
    def old_forms(self) -> OldForms:
        """Return the old forms of the files that judge the change. Use it only after the last `take_in`."""
        return OldForms(self.repository, self.project.lock, self.change, self.grants)

    def take_in(self, tree: str) -> None:
        """Make `tree` the change, with protected files put back, and make the workspace hold exactly that."""
        permitted_part = self.permitted_part or partial(without_forbidden, self.repository, self.project)
        self.change = permitted_part(Change(self.change.base, tree))
        self.workspace.check_out(self.change, self.project.private_files, self.change.tree == self.workspace.tree)
