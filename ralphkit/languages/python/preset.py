"""Sets a Python project up with a virtual environment of the workspace's own, and the tools that it has chosen."""

import re
from collections.abc import Iterator
from typing import Any

from ralphkit.languages.manifest_tables import dependency_entries
from ralphkit.languages.monorepo import gate_in, paths_of, workspace_members
from ralphkit.languages.preset import Preset, SuggestedGate, Toolchain
from ralphkit.languages.python.checks import checks_of
from ralphkit.languages.python.installing import finds_specs_as_a_package, setup_for
from ralphkit.languages.python.requirements import MANIFESTS, package_names
from ralphkit.languages.python.runners import TEST_FILES, plugins_of, reporting, tests_of
from ralphkit.languages.survey import Survey

_MANIFEST = "pyproject.toml"


def _toolchain(survey: Survey) -> Toolchain:
    checks, members = checks_of(survey), workspace_members(survey, _MANIFEST, "tool", "uv", "workspace")
    chain = Toolchain(fix=checks.fix, gates=checks.gates, members=members)
    chain.advice.append("Declare each dependency in the project's manifest. `.venv/bin` is on your PATH.")
    if tests := tests_of(survey, chain.members):
        chain.gates.append(tests.gate)
        chain.advice.append(f"Run one test with `{tests.advice}`.")
    chain.gates += (of_members := list(_member_gates(survey, chain.members)))
    # unittest comes with Python, but the step that runs it still tells what to install.
    runner = "pytest" if of_members or (tests and tests.needs_pytest) else ""
    tools = dict.fromkeys([runner, *(plugins_of(survey) if runner else ())], tests.step if tests else None)
    chain.add(setup_for(survey, checks.tools | tools, bool(chain.members)))
    # mypy downloads the stubs that it finds missing, and a gate has no network.
    chain.setup += [f"{gate.run} || true" for gate in checks.gates if "--install-types" in gate.run]
    if "build-system" in survey.data(_MANIFEST) and finds_specs_as_a_package(survey):
        chain.notes.append(
            "setuptools will take specs/ for a second package, and then refuse to install this project. "
            "Name your packages under [tool.setuptools] in pyproject.toml."
        )
    return chain


def _member_gates(survey: Survey, folders: list[str]) -> Iterator[SuggestedGate]:
    """Yield a gate for each member of a uv workspace that has tests. They share the environment at the root."""
    manifests = {"": _MANIFEST} | {folder: f"{folder}/{_MANIFEST}" for folder in folders}
    by_name = {_normalised(survey.data(file, "project").get("name")): folder for folder, file in manifests.items()}
    required = {folder: _required_by(survey.data(file)) for folder, file in manifests.items()}
    needs = {folder: [by_name[name] for name in names if name in by_name] for folder, names in required.items()}
    for folder in folders:
        if tests := tests_of(survey.inside(folder)):
            yield gate_in(folder, tests.gate, paths_of(folder, needs))


def _required_by(manifest: dict[str, Any]) -> list[str]:
    """Leave `[tool]` out, where a build system lists the project's own packages."""
    tables = {name: table for name, table in manifest.items() if name != "tool"}
    return list(map(_normalised, package_names(dependency_entries(tables))))


def _normalised(name: object) -> str:
    return re.sub(r"[-_.]+", "-", str(name)).lower()


def _has_loose_code(survey: Survey) -> bool:
    # A script of another language's project may be named like a test.
    return survey.mentions(r"\bdef test", *TEST_FILES) or any("/" not in name for name in survey.find("*.py"))


PRESET = Preset(MANIFESTS, _toolchain, ("pipenv", "poetry", "python3", "uv"), _has_loose_code, reporting, ".venv/bin")
