"""Implements `verify`, which runs the steps that need no model on any change, and leaves the checkout alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ralphkit.errors import InputError, NeedsPerson, RalphkitError
from ralphkit.events import Emit, Event, PhaseStarted, Remark
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.layout import OWN_PLAN, SeveralPlans
from ralphkit.project.plan.item import Field, Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings
from ralphkit.run.side_workspaces import side_workspace
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.user_files import plain
from ralphkit.text import one_line, plural
from ralphkit.verify.context import Context
from ralphkit.verify.dependencies import dependency_remarks
from ralphkit.verify.gates.baseline import Baseline
from ralphkit.verify.gates.green_results import GreenResults
from ralphkit.verify.pipeline import doubts_the_base, first_failures
from ralphkit.verify.steps import VERIFY
from ralphkit.workspace.commands import Commands
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import prepare_workspace

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")

T = TypeVar("T")


@dataclass(frozen=True)
class Verification:
    findings: Sequence[Failure]
    remarks: Sequence[Remark]
    # This is false if there was no change to check.
    has_checked: bool = True


def verify_checkout(
    repository: Repository, base: str | None, kind: str | None, rewrites: Sequence[str], listener: Emit
) -> Verification:
    """Verify all that the work tree has changed since its branch forked from `base`."""
    if not repository.head():
        raise RalphkitError("There is no commit to compare with. Make one first.")
    work = repository.work_tree()
    base = base or _usual_base(repository, work)
    change = Change(_fork_point(repository, base), work.tree)
    lock = _parsed_at(repository, change.base, LOCK_FILE, Lock.parse) or Lock()
    project = Project.without_specs(repository, _settings(repository, base), lock)
    if not (paths := repository.changed_files(change.base, change.tree)):
        return Verification((), [Remark("no_change", None, f"Nothing differs from {base}.")], has_checked=False)
    listener(PhaseStarted(f"Verifying {plural(len(paths), 'changed file')} against {base}"))
    grants = (*(Field("rewrites", path) for path in rewrites), *([Field("kind", kind)] if kind else []))
    return _verify(repository, project, change, Item("", fields=grants), listener)


def _verify(repository: Repository, project: Project, change: Change, grants: Item, listener: Emit) -> Verification:
    remarks: list[Remark] = []
    baseline = Baseline(GreenResults(repository))

    def emit(event: Event) -> None:
        if isinstance(event, Remark):
            remarks.append(event)
        else:
            listener(event)

    def judge(may_recall: bool) -> tuple[Context, list[Failure]]:
        remarks.clear()
        # The change is judged as it is, so whatever `fix` or a hook makes of it is put back.
        context = Context(commands, project, change, permitted_part=lambda _: change, stand_in=grants, remarks=remarks)
        try:
            if may_recall:
                baseline.recall(commands, project, change.base)
            context.baseline = baseline.at(commands, project, change.base)
            prepare_workspace(commands, project, change)
        except NeedsPerson as error:  # The change may be what mends that.
            text = f"The base could not be set up, so every test has to pass. {one_line(str(error), 300)}"
            remarks.append(Remark("unchecked", None, text))
            workspace.check_out(change, project.private_files)
        try:
            emit(PhaseStarted("Checking the change"))
            return context, first_failures(context, VERIFY)
        except NeedsPerson as error:
            reason, _, detail = str(error).partition("\n")
            return context, [Failure("setup", reason.removesuffix(":"), detail.strip())]

    with side_workspace(repository, "verify") as workspace:  # It is kept, so that `setup` need not run every time.
        commands = Commands(workspace, project.settings, emit)
        context, findings = judge(may_recall=True)
        if doubts_the_base(context, findings):
            try:
                is_confirmed = baseline.confirm(commands, project, change.base, context.baseline)
            except NeedsPerson:  # The base can no longer be set up, which the second try will say.
                baseline, is_confirmed = Baseline(), False
            if not is_confirmed:
                context, findings = judge(may_recall=False)
    remarks += _remarks_on_proof(context, has_failed=bool(findings))
    remarks += dependency_remarks(repository, repository.edits(change), None)
    return Verification(findings, remarks)


def _remarks_on_proof(context: Context, has_failed: bool) -> Iterator[Remark]:
    if context.kind:
        yield Remark("granted", None, f"With `--kind {context.kind}`, it needs no proof")
    if (proof := context.proof) and not has_failed:
        yield from proof.remarks(None)
        yield from (Remark("survivor", None, f"{survivor}, and no test fails") for survivor in proof.survivors)
        yield from [Remark("unchecked", None, proof.obstacle)] if proof.obstacle else []


def _usual_base(repository: Repository, work: Change) -> str:
    """Return HEAD if there is uncommitted work, and else the default branch."""
    if repository.changed_files(work.base, work.tree):
        return "HEAD"
    return next(filter(repository.has_object, _DEFAULT_BRANCHES), "HEAD")


def _fork_point(repository: Repository, base: str) -> str:
    if not repository.has_object(f"{base}^{{commit}}"):
        raise RalphkitError(f"`{base}` is no branch or commit in this clone. Correct it, or fetch it.")
    if not (commit := repository.git.text("merge-base", "--end-of-options", base, "HEAD", ok=(0, 1))):
        raise RalphkitError(f"`{base}` and HEAD share no commit. In a shallow clone, run `git fetch --unshallow`.")
    return commit


def _settings(repository: Repository, base: str) -> Settings:
    """Prefer the settings at `base`, since a change must not choose its own gates."""
    settings = _parsed_at(repository, base, SETTINGS_FILE, partial(_load_settings, repository))
    if settings and settings.gates:
        return settings
    if not (settings := _load_settings(repository)).gates:
        raise RalphkitError(f"There are no gates. Run `ralphkit init`, or write `gates:` in {SETTINGS_FILE}.")
    return settings


def _load_settings(repository: Repository, text: str = "") -> Settings:
    try:
        return load_settings(repository.root, text=text)
    except SeveralPlans:  # No plan is read, so none has to be chosen.
        return load_settings(repository.root, OWN_PLAN, text=text)


def _parsed_at(repository: Repository, commit: str, name: str, parse: Callable[[str], T]) -> T | None:
    """Parse a file as a commit has it, or return None if it has none. An error says that it is about that version."""
    text = plain(repository.read_blob(f"{commit}^{{tree}}:./{name}"))
    try:
        return parse(text) if text else None
    except InputError as error:
        if error.file != name:
            raise
        raise RalphkitError(f"`verify` reads {name} as it is in {commit}, and not your copy.\n{error}") from None
