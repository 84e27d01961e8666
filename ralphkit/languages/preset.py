"""Defines a preset, which turns what a project already has into the commands that `init` writes for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from ralphkit.languages.survey import Survey
from ralphkit.system.shell_syntax import with_each_command

# What `setup` installs or builds here is in no change, and needs no line in the project's .gitignore.
PRIVATE_FOLDER = ".ralphkit"
OutputFormat = Literal["go", "cargo", "tap"]


@dataclass(frozen=True)
class SuggestedGate:
    """Holds a gate as `init` writes it. Its fields are those of the `gates` setting."""

    run: str
    # The name ends in `lint`, `types` or `tests`.
    name: str = "tests"
    junit: str | None = None
    output: OutputFormat | None = None
    only: str | None = None
    paths: tuple[str, ...] = ()
    inline_tests: bool = False

    @property
    def runs_tests(self) -> bool:
        return self.name.endswith("tests")

    def after(self, start: str) -> "SuggestedGate":
        """Return the gate with some text, such as `cd web && `, before each of its commands."""
        return replace(self, run=start + self.run, only=self.only and start + self.only)


@dataclass
class Toolchain:
    """Holds the commands that `init` writes into ralphkit.yaml, and what it says about them."""

    # These install an installer. They run before `setup`, at the project's root.
    bootstrap: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    fix: list[str] = field(default_factory=list)
    gates: list[SuggestedGate] = field(default_factory=list)
    # Lines for AGENT.md.
    advice: list[str] = field(default_factory=list)
    # What the user should know about these choices.
    notes: list[str] = field(default_factory=list)
    # The folders of the packages that this toolchain answers for, besides its own.
    members: list[str] = field(default_factory=list)
    # These stacks have a workspace, to which items may add packages.
    workspaces: list[str] = field(default_factory=list)
    # These dependencies refuse a path that has a hidden folder in it, as that of the user's cache does.
    shy_of_hidden_folders: list[str] = field(default_factory=list)
    # `setup` prefers the versions that were published before such a day.
    dates: list[date] = field(default_factory=list)

    @property
    def has_tests(self) -> bool:
        return any(gate.runs_tests for gate in self.gates)

    def add(self, other: "Toolchain") -> None:
        for name, own in vars(self).items():
            own += [each for each in getattr(other, name) if each not in own]


@dataclass(frozen=True)
class Preset:
    """Tells `init` how to set up a project. Starter files for an empty folder are in templates/stacks/LANGUAGE/."""

    # A project uses this language if `Survey.find` finds one of these. `go.mod` is at the root, but `*.mod` anywhere.
    marks: tuple[str, ...]
    toolchain: Callable[[Survey], Toolchain]
    # `init` warns if `setup` uses one of these programs and it is not installed.
    installers: tuple[str, ...] = ()
    # Recognises a project without a manifest. It is called only if no preset's `marks` are found.
    has_loose_code: Callable[[Survey], bool] = lambda _: False
    # Turns one command that runs this language's tests into a gate that reports each test. Others give None.
    reporting: Callable[[str, Survey], SuggestedGate | None] = lambda *_: None
    # The folder, in a package, into which `setup` installs programs.
    programs: str = ""


def with_report(script: str, reporting: Callable[[str], SuggestedGate | None]) -> SuggestedGate | None:
    """Return a gate that runs a script with each test runner in it made to report, or None if it has no runner."""
    found = []

    def change(command: str) -> str:
        if gate := reporting(command):
            found.append(gate)
        return gate.run if gate else command

    run = with_each_command(script, change)
    return replace(found[0], run=run, only=None if found[1:] else found[0].only) if found else None


def with_flags(command: str, runner: str, flags: str) -> str | None:
    """Return a command with flags after the words that match `runner`, or None if there are no such words."""
    found = re.search(rf"(?:^|[ /])(?:{runner})(?= |$)", command)
    return found and f"{command[: found.end()]} {flags}{command[found.end() :]}"
