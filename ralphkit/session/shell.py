"""Sets up what one session's commands may reach, which depends on its agent and on its mode."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from ralphkit.agents.protocol import BUILDING_MODES, Agent
from ralphkit.agents.registry import is_built_in
from ralphkit.agents.roster import Assignment
from ralphkit.events import Emit, Notice
from ralphkit.keys import CLOUD_KEYS
from ralphkit.languages import ALL_LANGUAGES
from ralphkit.sandbox.choice import listed_variables, paths_in
from ralphkit.sandbox.policy import chown_recursively
from ralphkit.sandbox.refusals import news_of_refusals
from ralphkit.sandbox.shell import Shell
from ralphkit.system.files import remove, without_links_out
from ralphkit.workspace.services.left_running import SessionShell
from ralphkit.workspace.services.serving import serving
from ralphkit.workspace.shell import shell_in
from ralphkit.workspace.workspace import Workspace


@contextmanager
def shell_of_session(
    workspace: Workspace, assignment: Assignment, mode: str, item: str | None, attempt: int, emit: Emit
) -> Iterator[Shell]:
    """Yield the shell for a session's commands, and clean up after it.

    A building session has the project's services, and shares its home folder with `setup` and the gates. Any other gets
    one that is thrown away.
    """
    # Only the assignment's settings have an item's own model, whose provider the sandbox must allow.
    agent, settings = assignment.agent, assignment.settings
    is_external = not is_built_in(settings)
    shell = shell_in(workspace, settings, network=is_external, sandbox=agent.sandbox)
    logins = paths_in(settings.sandbox.login if is_external else (), workspace.repository.root)
    if is_external:
        about = {"RALPHKIT_MODE": mode, "RALPHKIT_ITEM": item or "", "RALPHKIT_ATTEMPT": str(attempt)}
        # A cloud's keys are kept from the project's commands. With no sandbox an outside agent may count on them.
        inherited = () if agent.sandbox.confines else CLOUD_KEYS.get(settings.api or "", ())
        shell = shell.with_env(listed_variables((*inherited, *settings.sandbox.agent_env)) | about)
        shell = shell.writing({folder: folder for folder in logins})
    throwaway = workspace.home / "throwaway"
    if mode not in BUILDING_MODES:
        home = workspace.scratch / "home"
        installed = {Path.home() / name: without_links_out(home, name) for name in ALL_LANGUAGES.download_caches}
        borrowed = {place: folder for place, folder in installed.items() if folder.is_dir()}
        shell = replace(shell, policy=replace(shell.policy, scratch=throwaway, borrow=borrowed))
    try:
        with _with_services(workspace, agent, shell, emit) if mode in BUILDING_MODES else nullcontext(shell) as ready:
            yield SessionShell(ready.sandbox, ready.policy, ready.halt, workspace=workspace)
    finally:
        for news in news_of_refusals(shell.policy):
            emit(Notice(news))
        remove(throwaway)
        remove(workspace.scratch / "tmp")
        if os.getuid() == 0 and not agent.sandbox.shares_programs:
            chown_recursively(filter(Path.exists, logins), 0)


@contextmanager
def _with_services(workspace: Workspace, agent: Agent, shell: Shell, emit: Emit) -> Iterator[Shell]:
    """Yield a shell that reaches the services. One that fails on unfinished work is left for the session to mend."""
    with serving(workspace, agent.settings, shell, emit, for_a_session=True) as served:
        if served.failure and served.is_on_base:
            workspace.forget_setup()  # Damaged dependencies must not end the next run too.
            raise served.error()
        if served.failure:
            emit(Notice(f"On the work so far, {served.failure.reason}. The session goes on without it."))
        yield served.shell
