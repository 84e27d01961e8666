"""Implements `fix`, which adds one item and builds just that."""

from dataclasses import replace

from ralphkit.agents.registry import require_installed_agent
from ralphkit.build.loop import build
from ralphkit.build.options import BuildOptions
from ralphkit.commands.add import Request, add_item
from ralphkit.errors import RalphkitError
from ralphkit.events import Emit
from ralphkit.project.project import Project
from ralphkit.project.settings.overrides import Overrides
from ralphkit.run.branch import current_branch
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.folder import StateFolder


def fix(repository: Repository, request: Request, overrides: Overrides, repair: bool, listener: Emit) -> None:
    """Build the item for a request. If the run ends early, the item stays, and the same request resumes it."""
    if StateFolder(repository.root).is_in_use():
        raise RalphkitError("A run is working in this checkout already. `ralphkit add` gives it the item.")
    options, project = BuildOptions(overrides, repair=repair, is_a_fix=True), Project.load(repository, overrides)
    options.check(project)
    current_branch(repository)
    require_installed_agent(project.settings, repository.root)
    item, _ = add_item(repository, request)
    build(repository, replace(options, only=(item.id,)), listener)
