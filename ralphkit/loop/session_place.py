"""What one session's commands may reach, which depends on its agent and on its mode."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ralphkit.agents.protocol import Agent
from ralphkit.agents.registry import is_built_in
from ralphkit.project.confinement import listed_variables, paths_in, shell_in
from ralphkit.system.files import remove
from ralphkit.system.sandbox.shell import Shell
from ralphkit.system.workspace import Workspace


@contextmanager
def shell_of_session(workspace: Workspace, agent: Agent, mode: str, item: str | None, attempt: int) -> Iterator[Shell]:
    """A builder shares its home folder with `setup` and the gates. Any other session gets one to throw away."""
    settings, is_outside = agent.settings, not is_built_in(agent.settings)
    shell = shell_in(workspace, settings, network=is_outside, sandbox=agent.sandbox)
    if is_outside:
        about = {"RALPHKIT_MODE": mode, "RALPHKIT_ITEM": item or "", "RALPHKIT_ATTEMPT": str(attempt)}
        logins = paths_in(settings.sandbox.login, workspace.repository.root)
        shell = shell.with_env(listed_variables(settings.sandbox.agent_env) | about)
        shell = shell.writing({folder: folder for folder in logins})
    throwaway = workspace.home / "throwaway"
    try:
        yield shell if mode == "build" else replace(shell, policy=replace(shell.policy, scratch=throwaway))
    finally:
        remove(throwaway)
        remove(workspace.scratch / "tmp")
