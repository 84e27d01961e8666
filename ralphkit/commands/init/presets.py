"""Detects a project's stacks and combines their presets. A new project gets starter files, then the same survey."""

import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from ralphkit.commands.init.automation.recipes import RECIPE_FILES, recipes_of
from ralphkit.commands.init.automation.steps import runs_tests, with_steps
from ralphkit.commands.init.automation.workflows import jobs_of, unreadable_workflows
from ralphkit.languages import PRESETS
from ralphkit.languages.monorepo import toolchain_in
from ralphkit.languages.preset import SuggestedGate, Toolchain, with_report
from ralphkit.languages.survey import Survey
from ralphkit.project.settings.keys import Gate, Settings
from ralphkit.project.signs import SIGN_NAMES
from ralphkit.project.trailers import WITHOUT_HOUSEKEEPING
from ralphkit.system.git.repository import Repository
from ralphkit.system.shell_syntax import commands_in
from ralphkit.text import listing
from ralphkit.verify.gates.gate_commands import folder_of, names_a_report

_TARGETS = {"lint": "lint", "types": "typecheck", "tests": "test"}
_MOST_DEPTH = 2
_IDLE_AFTER = timedelta(days=30)
# A manifest in such a folder does not make a package that a change has to keep working.
_NO_PACKAGE = re.compile(
    r"(?i)(^|/)([._].*|docs?|website|site|examples?|samples?|demos?|tests?|testdata|e2e|.*fixtures.*|templates?"
    r"|bench\w*|fuzz\w*|vendor|third.?party|external|deps|scripts|tools|contrib|playground|requirements)(/|$)"
)


def survey_of(repository: Repository, settings: Settings) -> Survey:
    """Survey a project. One in a subfolder learns from the CI at the top, if that runs tests in its folder."""
    steering = (f"{settings.specs}/**", settings.plan, "PROMPT_*.md", f"**/{SIGN_NAMES[0]}", "ralphkit.*")
    survey = replace(_survey_with_steps(repository), steering=steering)
    if repository.root == repository.top:
        return survey
    survey = replace(survey, outer=(outer := _survey_with_steps(Repository(repository.top, repository.top))))
    steps = [step for step in outer.inside(survey.folder).steps if not step.folder.startswith("..")]
    return replace(survey, steps=steps, has_ci=True) if outer.has_ci and any(map(runs_tests, steps)) else survey


def detect(survey: Survey) -> list[str]:
    """Return the names of the presets that fit the project's root."""
    if found := [name for name, preset in PRESETS.items() if survey.find(*preset.marks)]:
        return found
    packages = tuple(f"{folder}/" for folder, _ in packages_below(survey))
    loose = replace(survey, files=[name for name in survey.files if not name.startswith(packages)])
    return [name for name, preset in PRESETS.items() if preset.has_loose_code(loose)]


def packages_below(survey: Survey) -> list[tuple[str, str]]:
    """Return each folder near the root that has a manifest of its own, with the name of its preset."""
    found = {
        (posixpath.dirname(file), name): None
        for name, preset in PRESETS.items()
        for file in survey.find(*(f"*/{mark}" for mark in preset.marks))
        if file.count("/") <= _MOST_DEPTH and not _NO_PACKAGE.search(posixpath.dirname(file))
    }
    return sorted(found, key=lambda package: package[0])


def toolchain_for(survey: Survey, stacks: Sequence[str]) -> Toolchain:
    """Combine the toolchains of the stacks and of the packages below, and add tasks for any kind of gate they lack."""
    parts = {name: PRESETS[name].toolchain(survey) for name in stacks}
    below = list(_toolchains_below(survey, parts))
    # A manifest with nothing to check, such as the Gemfile of a project's website, is not worth a `setup`.
    if any(part.has_tests for part in (*parts.values(), *below)):
        parts = {name: part for name, part in parts.items() if part.gates}
    whole = Toolchain(bootstrap=["git submodule update --init --recursive"] if survey.find(".gitmodules") else [])
    for name, part in parts.items():
        gates = [replace(gate, name=f"{name} {gate.name}") for gate in part.gates]
        whole.add(replace(part, gates=gates) if len(parts) > 1 else part)
    whole.workspaces = [name for name, part in parts.items() if part.members]
    for part in below:
        whole.add(part)
    whole.gates += _tasks(survey, {gate.name.rpartition(" ")[2] for gate in whole.gates})
    whole.notes += (f"{name} is not valid YAML, so it was left out." for name in unreadable_workflows(survey))
    whole.notes += _shortcomings(whole)
    return whole


def reporting_form(gate: Gate, survey: Survey) -> SuggestedGate | None:
    """Return a gate that runs the same tests as this one and reports each, or None if its runner is unknown."""
    here = survey.inside(folder) if (folder := folder_of(gate)) else survey

    def reporting(command: str) -> SuggestedGate | None:
        return next(filter(None, (preset.reporting(command, here) for preset in PRESETS.values())), None)

    found = with_report(gate.run, reporting)
    return found and replace(found, junit=found.junit and posixpath.join(folder, found.junit))


def has_report(gate: SuggestedGate) -> bool:
    return bool(gate.output) or names_a_report(Gate(gate.run, junit=gate.junit))


def _survey_with_steps(repository: Repository) -> Survey:
    survey = Survey(repository.root, sorted(name for name in repository.files() if (repository.root / name).is_file()))
    return with_steps(replace(survey, idle_since=_idle_since(repository)), jobs_of(survey))


def _idle_since(repository: Repository) -> date | None:
    if not (times := repository.log("-1", *WITHOUT_HOUSEKEEPING, form="%ct") if repository.head() else []):
        return None
    last = datetime.fromtimestamp(int(times[0]), UTC)
    return (last + timedelta(days=1)).date() if datetime.now(UTC) - last > _IDLE_AFTER else None


def _toolchains_below(survey: Survey, at_root: dict[str, Toolchain]) -> Iterator[Toolchain]:
    """Yield the toolchains of the packages whose tests no other package runs, as `backend/` beside `frontend/`."""
    taken = {name: [""] if part.has_tests else part.members for name, part in at_root.items()}
    for folder, name in packages_below(survey):
        if not any(f"{folder}/".startswith(posixpath.join(other, "")) for other in taken.get(name, ())):
            part = toolchain_in(folder, PRESETS[name].toolchain(survey.inside(folder)), PRESETS[name])
            taken[name] = [*taken.get(name, ()), *([folder] if part.has_tests else part.members[1:])]
            if part.has_tests or (part.gates and name not in at_root):
                yield part


def _tasks(survey: Survey, roles: set[str]) -> Iterator[SuggestedGate]:
    """Yield a task of the Makefile or the justfile for each role that has no gate yet."""
    for role, target in _TARGETS.items():
        commands = (f"{program} {target}" for program in RECIPE_FILES if target in recipes_of(survey, program))
        # A preset has already taken what it can run of the linters, and has not installed the others.
        is_wanted = role == "tests" or (not roles and (not survey.has_ci or survey.runs(f"(make|just).* {target}")))
        if role not in roles and is_wanted and (command := next(commands, None)):
            yield SuggestedGate(command, role)


def _shortcomings(chain: Toolchain) -> Iterator[str]:
    """Yield a note for each gap in the toolchain that the user should close."""
    if not chain.has_tests:
        yield "No tests were found. Put your test command under `gates:` in ralphkit.yaml."
    for gate in chain.gates:
        if gate.runs_tests and not has_report(gate):
            yield f"`{gate.run}` has no report of each test, so ralphkit sees only whether all of it passes."
    for day in chain.dates:
        yield (
            f"`setup` installs unpinned packages as of {day}, just after the last commit, since newer ones may "
            "break the gates. For today's versions, take that date out of ralphkit.yaml."
        )
    installers = {name for preset in PRESETS.values() for name in preset.installers}
    programs = (each.words[0] for script in chain.setup for each in commands_in(script) if each.words[0] in installers)
    unprovided = (name for name in dict.fromkeys(programs) if not any(name in line for line in chain.bootstrap))
    if missing := [name for name in unprovided if not shutil.which(name)]:
        yield f"`setup` needs {listing(missing)}, which is not on your PATH. Install it before `ralphkit build`."
