"""Runs `setup` if a manifest has changed and then the commands under `fix`, and adds their edits to the change.

Two kinds of edit by `fix` are left out: those to steering files, and those that it would make without the change too.
"""

from collections.abc import Iterator

from ralphkit.system.git.repository import Change
from ralphkit.verify.context import Context
from ralphkit.verify.step import Stage, Step
from ralphkit.verify.steps import tidy_session
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.setup import Setup
from ralphkit.workspace.tidy import save_fit_files


def _run(context: Context) -> Iterator[Failure]:
    workspace, settings, setup = context.workspace, context.project.settings, Setup(context.commands)
    if setup.is_current and not settings.fix:
        return
    if failure := setup.run_if_needed():
        yield failure
        return
    refusals = []
    if not setup.is_current and (settings.fix or context.is_lenient):
        refusals = save_fit_files(workspace, settings.limits)
    elif not setup.is_current:
        workspace.snapshot()
    tree, refused = _repaired(context, Change(context.change.base, workspace.tree))
    context.take_in(tree)
    if (refusals := refusals + refused) and not context.is_lenient:
        yield tidy_session.STAGE.failure(f"the commands under `fix` {', and '.join(refusals)}")


def _repaired(context: Context, change: Change) -> tuple[str, list[str]]:
    """Run `fix` on the change in the workspace. Return the tree with the edits that count, and what was refused."""
    repository, project = context.repository, context.project
    if not project.settings.fix:
        return change.tree, []
    tree, refusals = _fix(context)
    edited = repository.changed_files(change.tree, tree)
    dropped = {path for path in edited if project.is_steering(path) or project.is_in_specs_folder(path)}
    if others := set(edited).difference(dropped, repository.changed_files(change.base, change.tree)):
        # A generator's output differs from what it writes on the base. An old file that is merely reformatted does not.
        dropped |= others.difference(repository.changed_files(_fixed_base(context, change), tree))
    return repository.without(Change(change.tree, tree), sorted(dropped)).tree, refusals


def _fixed_base(context: Context, change: Change) -> str:
    """Return the tree that `fix` makes of the change's base, with the base's own tools."""
    try:
        context.workspace.restore(Change.at(change.base))
        Setup(context.commands).run_if_needed()
        tree, _ = _fix(context)
    finally:  # An interrupted run keeps what the workspace holds.
        context.workspace.restore(change)
    # What `setup` and `fix` write into ignored files is the base's now, and the gates must not run on that.
    Setup(context.commands).run_if_needed()
    _fix(context)
    return tree


def _fix(context: Context) -> tuple[str, list[str]]:
    context.commands.fix()
    refusals = save_fit_files(context.workspace, context.project.settings.limits)
    return context.workspace.tree, refusals


STEP = Step(_run, Stage("setup"))
