"""Reads the standing rules that other tools keep, and the files that those import, as signs."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from textwrap import dedent

from ralphkit.errors import InputError
from ralphkit.project.markdown import Document
from ralphkit.project.signs import Sign
from ralphkit.system.project_files import ProjectFiles

_CONSTITUTIONS = (".specify/memory/constitution.md", "memory/constitution.md")
_OPENSPEC_CONFIGS = ("openspec/config.yaml", "openspec/config.yml")
# Claude Code follows imports this deep.
_MOST_HOPS = 5
_MOST_CHOICES = 100
_CLAUDE_IMPORT = re.compile(r"(?<!\S)@([\w./-]*[\w])")
_KIRO_IMPORT = re.compile(r"#\[\[file:([^\]]+)\]\]")


def with_rules(
    files: ProjectFiles, signs: Sequence[Sign], sign_files: Iterable[str], tracked: Mapping[str, str]
) -> tuple[Sign, ...]:
    """Return the signs, the rules of other tools, and what any of them imports. `tracked` has git's files."""
    rules = [rule for rule in _rules(files, partial(_text_of, files, tracked)) if rule.text.strip()]
    # A CLAUDE.md that only imports or repeats another sign is not among the signs.
    for_claude = (Sign(path, files.read_text(path)) for path in sign_files if path.lower().endswith("claude.md"))
    found = {sign.path: sign for sign in (*signs, *rules)}
    importing, seen = [*for_claude, *rules], set[str]()
    for _ in range(_MOST_HOPS):
        seen |= {sign.path for sign in importing}
        importing = [each for sign in importing for each in _imports(files, sign, tracked) if each.path not in seen]
        for sign in importing:
            found.setdefault(sign.path, sign)
    return tuple(found.values())


def _rules(files: ProjectFiles, read: Callable[[str], str]) -> Iterator[Sign]:
    present = files.names_in(".")
    if ".specify" in present and (path := files.first_file(_CONSTITUTIONS)):
        is_blank_form = re.search(r"(?m)^#+ \[PRINCIPLE_1_NAME\]", text := read(path))
        yield Sign(path, "" if is_blank_form else text, ".")
    for path in files.markdown_under(".kiro/steering") if ".kiro" in present else ():
        yield _steering_file(path, read(path))
    if "openspec" in present:
        if path := files.first_file(["openspec/project.md"]):
            yield Sign(path, read(path), ".")
        if path := files.first_file(_OPENSPEC_CONFIGS):
            yield Sign(path, _entry(read(path), "context"), ".")
    if ".claude" in present:
        for path in files.markdown_under(".claude/rules"):
            front, body = _front_and_body(read(path))
            yield Sign(path, body, ".", _patterns(_entry(front, "paths")))


def _text_of(files: ProjectFiles, tracked: Mapping[str, str], path: str) -> str:
    """Return a file's text, or nothing if it is outside the project, or is untracked and may hold secrets."""
    target = files.target_of(path)
    return files.read_text(path) if target and (target in tracked or target.lower().endswith(".md")) else ""


def _steering_file(path: str, text: str) -> Sign:
    front, body = _front_and_body(text)
    match _entry(front, "inclusion").strip("'\"").lower():
        case "filematch":
            patterns = _patterns(_entry(front, "fileMatchPattern"))
            return Sign(path, body if patterns else "", ".", patterns)
        case "manual":
            return Sign(path, f"Read this file only if your task names #{posixpath.basename(path)[:-3]}.", ".")
        case "auto":
            return Sign(path, f"Read this file if your work is about: {_entry(front, 'description')}", ".")
    return Sign(path, body, ".")


def _imports(files: ProjectFiles, sign: Sign, tracked: Mapping[str, str]) -> Iterator[Sign]:
    """Yield the files that a sign imports, which hold where it does."""
    if "@" not in sign.text and "#[[" not in sign.text:
        return
    document, folder = Document.parse(sign.text), posixpath.dirname(sign.path)
    code = document.code_lines()
    prose = re.sub(r"`[^`\n]*`", "", "".join(line for n, line in enumerate(document.lines) if n not in code))
    if sign.path.startswith(".kiro/"):
        names = [posixpath.join(base, name.strip()) for name in _KIRO_IMPORT.findall(prose) for base in ("", folder)]
    else:
        names = [posixpath.join(folder, name) for name in _CLAUDE_IMPORT.findall(prose)]
    for path in filter(None, map(files.target_of, filter(files.is_file, names))):
        with suppress(InputError):  # A picture or a huge file stays a mere name in the text.
            if text := _text_of(files, tracked, path):
                yield replace(sign, path=path, text=text, home=str(sign.folder))


def _front_and_body(text: str) -> tuple[str, str]:
    document = Document.parse(text.lstrip())
    return "".join(document.lines[: document.start]), "".join(document.lines[document.start :])


def _entry(yaml: str, key: str) -> str:
    """Return the text of a top-level entry. The tools take globs without quotes, which a YAML parser would refuse."""
    found = re.search(rf"(?mi)^{key}[ \t]*:[ \t]*(?:[|>][+-]?[ \t]*$)?(.*)((?:\n(?:[ \t]|-(?!--)|$).*)*)", yaml)
    return f"{found[1]}{dedent(found[2])}".strip() if found else ""


def _patterns(text: str) -> tuple[str, ...]:
    """Return the globs of a list in any of YAML's forms, or between commas, with braces spelled out."""
    entries = re.findall(r"(?:\{[^{}]*\}|[^\s,'\"{}])+", re.sub(r"(?m)^\s*- |^\[|\]$|(?:^|\s)#.*", " ", text))
    return tuple(pattern for entry in entries for pattern in _without_braces(entry))


def _without_braces(pattern: str) -> list[str]:
    if not (found := re.fullmatch(r"(.*?)\{([^{}]*)\}(.*)", pattern)):
        return [pattern]
    endings = _without_braces(found[3])
    return [found[1] + choice.strip() + ending for choice in found[2].split(",") for ending in endings][:_MOST_CHOICES]
