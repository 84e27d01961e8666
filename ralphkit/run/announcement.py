"""Emits a run's first lines: the settings in force, and what a person should know before anything is spent."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from ralphkit.agents.registry import is_built_in
from ralphkit.agents.roster import settings_of_others
from ralphkit.events import Emit, Notice, RunStarted
from ralphkit.project.plan.checks import plan_warnings
from ralphkit.project.project import Project
from ralphkit.sandbox.choice import describe_sandbox, gaps_of, sandbox_for
from ralphkit.system.git.repository import CheckoutStatus, Repository
from ralphkit.text import listing
from ralphkit.verify.protection import run_by_hooks


def announce(
    command: str,
    repository: Repository,
    status: CheckoutStatus,
    project: Project,
    agent_detail: str,
    agents_gaps: Sequence[str],
    emit: Emit,
    **more: Any,
) -> None:
    """Emit `run_started`, with `more` as further fields, and then the warnings.

    `agents_gaps` says, in a sentence each, where the sandbox does not confine the agent.
    """
    settings, sandbox = project.settings, sandbox_for(project.settings, repository.root)
    gates = [gate.title for gate in settings.gates]
    in_force = ((name, value) for name, value in asdict(settings.limits).items() if value)
    limits = {name: float(value) if isinstance(value, float) else value for name, value in in_force}
    agent, confinement = (settings.agent, agent_detail), describe_sandbox(settings, sandbox)
    more["plan"] = project.plan.path
    emit(RunStarted(command, status.branch, *agent, gates, limits, project.plan.counts, sandbox=confinement, **more))
    gaps = gaps_of(settings, sandbox, repository.root, agents_gaps)
    for warning in (*gaps, *_warnings(command, repository, status, project)):
        emit(Notice(warning))


def _warnings(command: str, repository: Repository, status: CheckoutStatus, project: Project) -> Iterator[str]:
    settings = project.settings
    if settings.review and command == "loop":
        yield "`review` applies only to `build`, since here there is no item to judge a change by."
    everyone = [settings, *settings_of_others(settings, repository.root).values()]
    is_run = any(each.agent in ("command", "acp") and each.command == settings.command for each in everyone)
    if settings.command and settings.agent == "anthropic" and not is_run:
        yield "`command` is not used, since the agent is `anthropic`. Set `agent: command` to use it."
    without_servers = (each.agent for each in everyone if is_built_in(each) or each.agent == "command")
    for agent in dict.fromkeys(without_servers) if settings.mcp else ():
        yield f"The agent `{agent}` gets none of the servers under `mcp`. Only coding CLIs and `acp` do."
    if missing := [
        name for name in settings.copy if not replace(settings, copy=(name,)).files_to_copy(repository.root)
    ]:
        yield f"`copy` names what is not there: {listing(missing)}."
    if command == "drift":  # `drift` reads the checkout as it stands, and commits nothing.
        return
    if settings.hooks and (files := run_by_hooks(settings, repository.blobs(status.head))):
        names = listing(sorted(files))
        yield f"Hooks run unconfined, so agents may not change {names}. Put what those call under `protect`."
    if uncommitted := project.code_among(status.uncommitted):
        yield f"Agents will not see your uncommitted {listing(uncommitted, 3)}."
    if private := [path for path in status.untracked if path in project.private_files]:
        yield f"Agents read your untracked {listing(private, 3)}, but nothing of that is committed until you stage it."
    if not repository.has_identity:
        yield "Git does not know who you are, so commits are by `ralphkit`. Set `user.name` and `user.email` in git."
    yield from plan_warnings(project.plan)
