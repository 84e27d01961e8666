"""Detects a project's stacks and combines their presets. A new project gets starter files, then the same survey."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ralphkit.languages import PRESETS
from ralphkit.languages.preset import SuggestedGate, Survey, Toolchain
from ralphkit.system.shell_syntax import commands_in
from ralphkit.text import listing

_MAKE_TARGETS = {"lint": "lint", "types": "typecheck", "tests": "test"}


def detect(survey: Survey) -> list[str]:
    """Return the names of the presets that fit the project."""
    found = [name for name, preset in PRESETS.items() if survey.find(*preset.marks)]
    return found or [name for name, preset in PRESETS.items() if preset.has_loose_code(survey)]


def toolchain_for(survey: Survey, stacks: Sequence[str]) -> Toolchain:
    """Combine the stacks' toolchains into one, and add the Makefile's targets for any kind of gate that they lack."""
    whole = Toolchain(setup=["git submodule update --init --recursive"] if survey.find(".gitmodules") else [])
    roles = set()
    for name in stacks:
        part = PRESETS[name].toolchain(survey)
        roles |= {gate.name for gate in part.gates}
        whole.setup += part.setup
        whole.fix += part.fix
        whole.gates += [replace(gate, name=f"{name} {gate.name}") if stacks[1:] else gate for gate in part.gates]
        whole.advice += part.advice
        whole.notes += part.notes
    for role, target in _MAKE_TARGETS.items():
        if role not in roles and survey.mentions(rf"^{target}\s*:(?!=)", "Makefile"):
            whole.gates.append(SuggestedGate(f"make {target}", role))
    whole.notes += _shortcomings(survey, whole)
    return whole


def _shortcomings(survey: Survey, chain: Toolchain) -> Iterator[str]:
    """Yield a note for each gap in the toolchain that the user should close."""
    tests = [gate for gate in chain.gates if gate.name.endswith("tests")]
    if not tests:
        yield "No tests were found. Put your test command under `gates:` in ralphkit.yaml."
    for gate in tests:
        if not gate.junit and "RALPHKIT_JUNIT" not in gate.run:
            yield f"`{gate.run}` writes no JUnit report, so ralphkit sees only whether all of it passes."
    below = (f"*/{name}" for preset in PRESETS.values() if not survey.find(*preset.marks) for name in preset.marks)
    if nested := [name for name in survey.find(*below) if name.count("/") == 1 and not name.startswith("docs/")]:
        yield (
            f"Only manifests at the root were read, not {listing(nested, 3)}. Give each of those a `setup` "
            "and a gate of its own, such as {run: cd web && npm test, paths: [web/]}."
        )
    installers = {name for preset in PRESETS.values() for name in preset.installers}
    programs = (each.words[0] for script in chain.setup for each in commands_in(script) if each.words[0] in installers)
    if missing := [name for name in dict.fromkeys(programs) if not shutil.which(name)]:
        yield f"`setup` needs {listing(missing)}, which is not on your PATH. Install it before `ralphkit build`."
