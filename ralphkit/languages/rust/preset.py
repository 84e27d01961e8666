"""Sets a Rust project up with cargo, and gives each crate of a workspace a gate of its own."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace

from ralphkit.languages.manifest_tables import dependency_entries
from ralphkit.languages.monorepo import gate_in, members, paths_of, workspace_members
from ralphkit.languages.preset import Preset, SuggestedGate, Toolchain, with_flags
from ralphkit.languages.survey import AutomationStep, Survey, strings

_MANIFEST = "Cargo.toml"
_A_TEST = r"#\[([\w:]*test\w*|cfg\(test\))[\](]|^\s*//[/!] *```(rust)?\s*$"
# A file in tests/ is a program of its own. The tests of any other file are in the crate's own programs.
_TARGETS_OF_FILES = (
    r"""$(printf '%s\n' {files} | sed -E 's#^tests/([^/.]+).*#--test=\1#; s#^[^-].*#--tests#' | sort -u)"""
)


def _toolchain(survey: Survey) -> Toolchain:
    chain = Toolchain(setup=["cargo fetch"], members=workspace_members(survey, _MANIFEST, "workspace"))
    if survey.enforces("cargo fmt|rustfmt", "rustfmt.toml", ".rustfmt.toml"):
        chain.fix.append("cargo fmt --all")
    tests = _nextest(survey) or list(_test_gates(survey, chain.members))
    # A crate without tests, which an item may yet add to a workspace, is built by no other gate.
    if survey.is_new or chain.members or not tests:
        crates = "" if survey.data(_MANIFEST, "workspace").get("default-members") else " --workspace"
        chain.gates.append(SuggestedGate(f"cargo check -q{crates} --tests", "types"))
    chain.gates += [*_clippy(survey), *(tests or [SuggestedGate("cargo test")])]
    chain.advice += ["Declare each dependency in Cargo.toml.", "Run one test with `cargo test NAME`."]
    return chain


def reporting(command: str, _: Survey) -> SuggestedGate | None:
    # A quiet run prints a dot for each test, and no name.
    loud = re.sub(r" (-q|--quiet|--no-fail-fast)(?= |$)", "", command)
    run = with_flags(loud, r"cargo( \+\S+)? test", "--no-fail-fast")
    return SuggestedGate(run, output="cargo") if run else None


def _test_gates(survey: Survey, crates: list[str]) -> Iterator[SuggestedGate]:
    steps = _on_stable(survey, "cargo test")
    features = min((step.options("--features|-F", "--all-features") for step in steps), key=len, default=[])
    # The name of a feature means nothing to the other crates.
    features = features if not crates or features == ["--all-features"] else []
    run = shlex.join(["cargo", "test", "--no-fail-fast", *features])
    gate = SuggestedGate(run, output="cargo", only=f"{run} {_TARGETS_OF_FILES}")
    own = replace(survey, files=[it for it in survey.files if not it.startswith(tuple(f"{each}/" for each in crates))])
    if survey.data(_MANIFEST, "package") and own.mentions(_A_TEST, "src/*.rs", "tests/*.rs", "lib.rs"):
        yield gate
    by_name = {survey.data(posixpath.join(it, _MANIFEST), "package").get("name"): it for it in ("", *crates)}
    needs = {it: [by_name[name] for name in _needs(survey.inside(it)) if name in by_name] for it in crates}
    excluded = {by_name.get(name) for step in steps[:1] for name in step.values("--exclude")}
    default = strings(survey.data(_MANIFEST, "workspace").get("default-members"))
    for crate in members(survey, _MANIFEST, default) if default else crates:
        if crate not in excluded and survey.inside(crate).mentions(_A_TEST, "*.rs"):
            yield gate_in(crate, gate, paths_of(crate, needs))


def _needs(crate: Survey) -> list[str]:
    """List the crates that a crate depends on, also under the real name of one that it renames."""
    renamed = re.findall(r'\bpackage *= *"([^"]+)"', crate.text(_MANIFEST))
    return [*dependency_entries(crate.data(_MANIFEST)), *renamed]


def _nextest(survey: Survey) -> list[SuggestedGate]:
    for name in survey.data(".config/nextest.toml", "profile") if shutil.which("cargo-nextest") else ():
        if report := survey.data(".config/nextest.toml", "profile", name, "junit").get("path"):
            run = shlex.join(["cargo", "nextest", "run", "--workspace", "--profile", name])
            return [SuggestedGate(run, junit=f"target/nextest/{name}/{report}", inline_tests=True)]
    return []


def _clippy(survey: Survey) -> list[SuggestedGate]:
    commands = [step.command(without="-v|--verbose|--locked") for step in _on_stable(survey, "cargo clippy")]
    if not survey.runs(r"cargo( \S+)? clippy") and survey.enforces("cargo clippy", "clippy.toml", ".clippy.toml"):
        commands.append("cargo clippy -q --workspace --tests")
    return [SuggestedGate(command, "lint") for command in commands if command][:1]


def _on_stable(survey: Survey, command: str) -> list[AutomationStep]:
    """Return the steps that run a command, other than with a toolchain which the user is unlikely to have."""
    others = {
        step.job for step in survey.runs(r"rustup (default|override set|toolchain install) (nightly|beta|clippy)\S*")
    }
    return [step for step in survey.runs(command) if step.job.partition(" > ")[0] not in others]


PRESET = Preset((_MANIFEST,), _toolchain, ("cargo",), reporting=reporting)
