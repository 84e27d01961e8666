"""Finds the packages of a repository that has several, and makes a package's commands run in its folder."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ralphkit.languages.preset import Preset, SuggestedGate, Toolchain
from ralphkit.languages.survey import Survey, strings
from ralphkit.system.shell_syntax import commands_in


def members(survey: Survey, manifest: str, globs: Sequence[str]) -> list[str]:
    """Return the folders that have a manifest and match a workspace's globs. One that starts with `!` excludes."""
    folders = [posixpath.dirname(name) for name in survey.find(f"*/{manifest}")]
    wanted = [_expression(glob) for glob in globs if not glob.startswith("!")]
    unwanted = [_expression(glob[1:]) for glob in globs if glob.startswith("!")]
    return [it for it in folders if _matches(wanted, it) and not _matches(unwanted, it)]


def workspace_members(survey: Survey, manifest: str, *keys: str) -> list[str]:
    """Return the folders that the table under `keys` takes in with `members` and `exclude`, as cargo and uv have."""
    table = survey.data(manifest, *keys)
    globs = [*strings(table.get("members")), *(f"!{each}" for each in strings(table.get("exclude")))]
    return members(survey, manifest, globs)


def paths_of(folder: str, needs: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """Return the patterns of a package's folder, and of all that it needs directly or through other packages."""
    found = [folder]
    for each in found:
        found += [other for other in dict.fromkeys(needs.get(each, ())) if other not in found]
    # A package that needs the one at the root may need any file.
    return () if {"", "."} & set(found) else tuple("/" + re.sub(r"([][*?\\])", r"\\\1", each) + "/" for each in found)


def gate_in(folder: str, gate: SuggestedGate, paths: tuple[str, ...], preset: Preset | None = None) -> SuggestedGate:
    """Return a package's gate as it has to be at the root. With a preset, the package has programs of its own."""
    moved = replace(gate, name=f"{folder} {gate.name}", junit=gate.junit and f"{folder}/{gate.junit}", paths=paths)
    return replace(
        moved, run=_command_in(folder, gate.run, preset), only=gate.only and _command_in(folder, gate.only, preset)
    )


def toolchain_in(folder: str, chain: Toolchain, preset: Preset) -> Toolchain:
    """Return the toolchain of a package that belongs to no workspace, as it has to be at the root."""
    own = paths_of(folder, {})
    return replace(
        chain,
        setup=[_command_in(folder, command, preset) for command in chain.setup],
        fix=[_command_in(folder, command, preset) for command in chain.fix],
        gates=[
            gate_in(folder, gate, tuple(own[0] + path[1:] for path in gate.paths) or own, preset)
            for gate in chain.gates
        ],
        advice=[f"In `{folder}/`: {line}" for line in chain.advice[1:]],
        members=[folder, *(f"{folder}/{member}" for member in chain.members)],
    )


def _command_in(folder: str, command: str, preset: Preset | None) -> str:
    programs = {each.words[0] for each in commands_in(command)}
    path = f'PATH="$PWD/{preset.programs}:$PATH" && ' if preset and preset.programs else ""
    needs_path = preset and not programs <= set(preset.installers)
    return f"cd {shlex.quote('./' * folder.startswith('-') + folder)} && {path if needs_path else ''}{command}"


def _expression(glob: str) -> str:
    parts = posixpath.normpath(glob).split("/")
    return "".join("(/.+)?" if part == "**" else "/" + re.escape(part).replace(r"\*", "[^/]*") for part in parts)


def _matches(expressions: Iterable[str], folder: str) -> bool:
    return any(re.fullmatch(expression, f"/{folder}") for expression in expressions)
