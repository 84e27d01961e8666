"""Reads `applies` in a spec's front matter, which makes it a standing spec: one that holds without being cited."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from ralphkit.errors import InputError, suggest
from ralphkit.project.markdown import Document
from ralphkit.project.patterns import matches
from ralphkit.project.settings.values import Pattern
from ralphkit.project.typed_yaml import load_typed
from ralphkit.system.user_files import plain

ALWAYS = "always"
_MEANS_ALWAYS = re.compile(r"(?i)[“`]?(always|all|true|yes)[”`.]?")
# The rest of the front matter may be another tool's, and is not parsed.
_ENTRY = re.compile(r"(?mi)^applies[ \t]*:(.*\n(?:(?:[ \t\xa0]|-(?!--)).*\n|\n)*)")


class _FrontMatter(msgspec.Struct):
    applies: tuple[Pattern, ...] = ()


def read_applies(path: str, text: str) -> tuple[str, ...]:
    """Return `always` or the patterns under `applies`, or nothing for an ordinary spec."""
    if not _ENTRY.search(text := plain(text)):
        return ()
    document = Document.parse(text)
    if not (entry := _ENTRY.search(front := "".join(document.lines[: document.start]))):
        return ()
    blank_lines = "\n" * front.count("\n", 0, entry.start())  # An error then names the right line.
    values = load_typed(path, f"{blank_lines}applies: {entry[1]}", _FrontMatter, _as_a_list).applies
    if any(map(_MEANS_ALWAYS.fullmatch, values)):
        return (ALWAYS,)
    if advice := next(filter(None, map(_advice_on, values)), None):
        raise InputError(path, len(blank_lines) + 1, f"correct `applies`. {advice}")
    return values


def _advice_on(pattern: str) -> str:
    """Say what is wrong with a pattern that would match nothing, since nobody would notice that."""
    if "{" in pattern:
        return "It cannot have braces: list each pattern by itself."
    return suggest(pattern, [ALWAYS], "") if re.fullmatch(r"(?i)al[a-z]*y[a-z]*", pattern) else ""


def _as_a_list(data: dict[str, Any]) -> dict[str, Any]:
    value = data.get("applies")
    return {"applies": re.split(r", *", value.strip(", "))} if isinstance(value, str) else data


def concerns(applies: Iterable[str], paths: Iterable[str] | None) -> bool:
    """Say whether a spec holds for work on these files, folders or globs. None stands for work anywhere."""
    patterns = list(applies)
    if ALWAYS in patterns or paths is None:
        return bool(patterns)
    return any(matches(patterns, [path]) or _may_match_inside(patterns, path) for path in paths)


def _may_match_inside(patterns: list[str], path: str) -> bool:
    if not (path.endswith("/") or "*" in path or "." not in path.rpartition("/")[2] or path == "."):
        return False
    folder = _fixed_folders(path)
    starts = (_fixed_folders(pattern) if "/" in pattern.rstrip("/") else [] for pattern in patterns)
    return any(all(map(str.__eq__, start, folder)) for start in starts)


def _fixed_folders(pattern: str) -> list[str]:
    """Return the parts of a path or a pattern that come before its first wildcard."""
    start = re.sub(r"[^/]*[*?\[].*", "", pattern)
    return [part for part in start.split("/") if part not in ("", ".")]
