"""Runs the user's git hooks with their tracked files as they were before this item, or an earlier one, altered them."""

from collections.abc import Iterator
from dataclasses import replace

from ralphkit.events import Notice
from ralphkit.system.git.repository import Change
from ralphkit.text import listing
from ralphkit.verify.context import Context
from ralphkit.verify.hook_files import used_by_hook
from ralphkit.verify.step import Step
from ralphkit.verify.steps.held_files import failure_as_held
from ralphkit.verify.steps.old_tests import STAGE
from ralphkit.workspace.failure import Failure
from ralphkit.workspace.git_hooks import HOOK_NAMES, GitHook


def _run(context: Context) -> Iterator[Failure]:
    forms, repository = context.old_forms, context.repository
    hooks = [GitHook(repository, name) for name in HOOK_NAMES]
    for path in (path for hook in hooks for path in used_by_hook(hook, context.change.base, forms.altered)):
        forms.hold(path, is_for_hook=True)
    available = (path for path in forms.held if path in forms.earlier or path in forms.altered)
    if not (paths := [path for path in available if forms.held[path].is_for_hook]):
        return
    names = listing(paths, 3)
    context.commands.emit(Notice(f"Running your hooks again with the old form of {names}.", old_forms=names))
    # The base gets the old forms too, or a hook would find its own text among the staged changes.
    base = Change(context.change.base, forms.held_in(context.change.base, paths))
    old = Change(repository.commit(base, "The old hooks\n", is_for_branch=False), forms.as_held(paths).tree)
    context.workspace.restore(old)
    messages = [replace(message, summary="").text(context.project) for message in context.messages]
    failures = [
        context.commands.hook("pre-commit", is_workspaces_own=True),
        *(context.commands.commit_msg(message, is_workspaces_own=True) for message in messages),
    ]
    yield from (failure_as_held(paths, failure) for failure in failures if failure)


STEP = Step(_run, STAGE)
