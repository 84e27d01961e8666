"""Implements `spec --check` and `spec --index`, which need no model."""

from pathlib import Path

from ralphkit.project.drift.lock import Lock
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import load_settings
from ralphkit.project.specs.checks import SpecFault, check_specs
from ralphkit.project.specs.specs import Specs
from ralphkit.project.specs.table import readme_with_current_table
from ralphkit.system.files import write_atomically


def lint_specs(root: Path) -> tuple[int, list[SpecFault]]:
    """Return the number of specs, and the faults found in them."""
    settings, specs = _load(root)
    return len(specs.files), list(check_specs(root, specs, settings.limits.prompt))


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
