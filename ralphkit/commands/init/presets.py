"""The presets. A new project gets starter files, and is then surveyed like one that already exists."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ralphkit.languages import go, node, python, rust
from ralphkit.languages.preset import Survey, Toolchain
from ralphkit.project.settings.keys import Gate
from ralphkit.text import listing


@dataclass(frozen=True)
class Stack:
    manifests: tuple[str, ...]
    toolchain: Callable[[Survey], Toolchain]


STACKS = {
    "python": Stack(python.MANIFESTS, python.toolchain),
    "node": Stack(("package.json",), node.toolchain),
    "rust": Stack(("Cargo.toml",), rust.toolchain),
    "go": Stack(("go.mod",), go.toolchain),
}
_INSTALLERS = ("bun", "cargo", "go", "npm", "pipenv", "pnpm", "poetry", "python3", "uv", "yarn")
_MAKE_TARGETS = {"lint": "lint", "types": "typecheck", "tests": "test"}


def detect(survey: Survey) -> list[str]:
    found = [name for name, stack in STACKS.items() if survey.find(*stack.manifests)]
    is_loose_python = survey.find(*python.TESTS) or any("/" not in name for name in survey.find("*.py"))
    return found or ["python"] * bool(is_loose_python)


def toolchain_for(survey: Survey, stacks: Sequence[str]) -> Toolchain:
    whole = Toolchain(setup=["git submodule update --init --recursive"] if survey.find(".gitmodules") else [])
    roles = set()
    for name in stacks:
        part = STACKS[name].toolchain(survey)
        roles |= {gate.name for gate in part.gates}
        whole.setup += part.setup
        whole.fix += part.fix
        whole.gates += [replace(gate, name=f"{name} {gate.name}") if stacks[1:] else gate for gate in part.gates]
        whole.advice += part.advice
        whole.notes += part.notes
    for role, target in _MAKE_TARGETS.items():
        if role not in roles and survey.mentions(rf"^{target}\s*:(?!=)", "Makefile"):
            whole.gates.append(Gate(f"make {target}", role))
    whole.notes += _shortcomings(survey, whole)
    return whole


def _shortcomings(survey: Survey, chain: Toolchain) -> Iterator[str]:
    tests = [gate for gate in chain.gates if gate.name.endswith("tests")]
    if not tests:
        yield "No tests were found. Put your test command under `gates:` in ralphkit.yaml."
    for gate in tests:
        if not gate.junit and "RALPHKIT_JUNIT" not in gate.run:
            yield f"`{gate.run}` writes no JUnit report, so ralphkit sees only whether all of it passes."
    below = (f"*/{name}" for stack in STACKS.values() if not survey.find(*stack.manifests) for name in stack.manifests)
    if nested := [name for name in survey.find(*below) if name.count("/") == 1 and not name.startswith("docs/")]:
        yield (
            f"Only manifests at the root were read, not {listing(nested, 3)}. Give each of those a `setup` "
            "and a gate of its own, such as {run: cd web && npm test, paths: [web/]}."
        )
    programs = (word for command in chain.setup for word in command.split()[:2] if word in _INSTALLERS)
    if missing := [name for name in dict.fromkeys(programs) if not shutil.which(name)]:
        yield f"`setup` needs {listing(missing)}, which is not on your PATH. Install it before `ralphkit build`."
