"""Implements `verify`, which holds any change to the steps that need no model, and leaves the checkout alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import FileLock

from ralphkit.errors import NeedsPerson, RalphkitError
from ralphkit.events import Emit, Event, PhaseStarted, Remark
from ralphkit.project.drift.lock import LOCK_FILE, Lock
from ralphkit.project.plan.item import Field, Item
from ralphkit.project.project import Project
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import SETTINGS_FILE, load_settings
from ralphkit.run.recovery import end_processes_and_containers
from ralphkit.system.git.repository import Change, Repository
from ralphkit.system.process.clock import awake_seconds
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
from ralphkit.workspace.homes import note_sizes
from ralphkit.workspace.setup import prepare_workspace
from ralphkit.workspace.workspace import Workspace, cache_folder

_WORKSPACE = "-verify"
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


@dataclass(frozen=True)
class Verification:
    findings: Sequence[Failure]
    remarks: Sequence[Remark]
    # This is false if there was no change to check.
    has_checked: bool = True


def verify_checkout(
    repository: Repository, base: str | None, kind: str | None, rewrites: Sequence[str], listener: Emit
) -> Verification:
    """Verify all that the work tree has changed since it parted from `base`."""
    if not repository.head():
        raise RalphkitError("There is no commit to compare with. Make one first.")
    work = repository.work_tree()
    base = base or _usual_base(repository, work)
    change = Change(_fork_point(repository, base), work.tree)
    lock = Lock.parse(text) if (text := _text_at(repository, change.base, LOCK_FILE)) else Lock()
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
            text = f"The base could not be set up, so its tests are not held one by one. {one_line(str(error), 300)}"
            remarks.append(Remark("unchecked", None, text))
            workspace.check_out(change, project.private_files)
        try:
            emit(PhaseStarted("Checking the change"))
            return context, first_failures(context, VERIFY)
        except NeedsPerson as error:
            reason, _, detail = str(error).partition("\n")
            return context, [Failure("setup", reason.removesuffix(":"), detail.strip())]

    with _own_workspace(repository) as workspace:
        commands = Commands(workspace, project.settings, emit)
        context, findings = judge(may_recall=True)
        if doubts_the_base(context, findings):
            try:
                holds = baseline.confirm(commands, project, change.base, context.baseline)
            except NeedsPerson:  # The base can no longer be set up, which the second try will say.
                baseline, holds = Baseline(), False
            if not holds:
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


@contextmanager
def _own_workspace(repository: Repository) -> Iterator[Workspace]:
    """Yield a workspace that no run uses. It is kept, so that `setup` need not run every time."""
    home = cache_folder(repository.root, _WORKSPACE)
    with FileLock(home.with_suffix(".lock")):
        workspace, started = Workspace(repository, home=home), awake_seconds()
        end_processes_and_containers(workspace)
        try:
            yield workspace
        finally:
            workspace.release()
            note_sizes([home], awake_seconds() - started)


def remove_own_workspace(repository: Repository) -> bool:
    """Remove the workspace that `verify` keeps, once it is not in use. Return whether there was one."""
    if was_there := cache_folder(repository.root, _WORKSPACE).exists():
        with _own_workspace(repository) as workspace:
            workspace.wipe()
    return was_there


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
    text = _text_at(repository, f"{base}^{{tree}}", SETTINGS_FILE)
    if text and (settings := load_settings(repository.root, text=text)).gates:
        return settings
    if not (settings := load_settings(repository.root)).gates:
        raise RalphkitError(f"There are no gates. Run `ralphkit init`, or write `gates:` in {SETTINGS_FILE}.")
    return settings


def _text_at(repository: Repository, tree: str, name: str) -> str:
    return plain(repository.read_blob(f"{tree}:./{name}"))
