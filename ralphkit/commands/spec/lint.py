"""Implements `spec --check` and `spec --index`, which need no model."""

from pathlib import Path

from ralphkit.project.drift.lock import Lock
from ralphkit.project.flaw import Flaw
from ralphkit.project.plan.formats import format_of
from ralphkit.project.plan_loading import linked_to, load_plan
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import load_settings
from ralphkit.project.specs.checks import check_specs
from ralphkit.project.specs.specs import Specs
from ralphkit.project.specs.table import readme_with_current_table
from ralphkit.system.files import write_atomically
from ralphkit.system.project_files import ProjectFiles


def lint_specs(root: Path) -> tuple[int, list[Flaw]]:
    """Return the number of specs, and the faults found in them."""
    settings, specs = _load(root)
    is_tools = format_of(settings.plan).is_another_tools
    plan = linked_to(specs, load_plan(ProjectFiles(root), settings), Lock()) if is_tools else None
    own = [spec for spec in specs.files if not specs.is_shared(spec.path)]
    return len(own), list(check_specs(root, specs, settings.limits.prompt, plan))


def index_specs(root: Path) -> tuple[str, bool]:
    """Update the lookup table in the specs' README, without a commit. Return its path and whether it changed."""
    _, specs = _load(root)
    table = readme_with_current_table(specs, Lock.load(root), {})
    if table != specs.readme.text:
        write_atomically((root / specs.readme.path).resolve(), table)
    return specs.readme.path, table != specs.readme.text


def _load(root: Path) -> tuple[Settings, Specs]:
    settings = load_settings(root)
    specs = Specs.load(root, settings.specs, settings.plan)
    specs.require_any()
    return settings, specs
