"""Specs that were written from code: which code goes to one session, and which files a section describes."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from ralphkit.languages import ALL_LANGUAGES, is_source
from ralphkit.project.patterns import matches
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import Spec
from ralphkit.prompts.packing import pack
from ralphkit.system.user_files import line_end_of
from ralphkit.text import BYTES_PER_TOKEN

_FILES = re.compile(r"^[ \t]*<!--\s*files?:(.*?)-->[ \t]*\r?\n?", re.MULTILINE | re.DOTALL | re.IGNORECASE)
# A line in the prompt and a call to read it.
_BYTES_FOR_ANY_FILE = 500


def undescribed(project: Project, sizes: Mapping[str, int], folder: str) -> dict[str, int]:
    """The source files at or below `folder` that no section has yet."""
    linked = {path for record in project.lock.sections.values() for path in record.paths}
    spared = [*project.settings.tests, *project.settings.protect, *ALL_LANGUAGES.vendored]
    inside = (path for path in sizes if folder == "." or f"{path}/".startswith(f"{folder}/"))
    wanted = (path for path in inside if sizes[path] and is_source(path) and path not in linked)
    return {path: sizes[path] for path in wanted if not matches(spared, [path])}


def in_parts(sizes: Mapping[str, int], prompt_tokens: int) -> list[dict[str, int]]:
    """Each with as much code as half a prompt would hold. A folder's files stay together if they fit."""
    folders = (list(files) for _, files in groupby(sorted(sizes, key=posixpath.split), posixpath.dirname))
    parts = pack(folders, lambda path: sizes[path] + _BYTES_FOR_ANY_FILE, prompt_tokens * BYTES_PER_TOKEN // 2)
    return [{path: sizes[path] for path in part} for part in parts]


def without_markers(text: str) -> str:
    return _FILES.sub("", text)


def extended(present: Spec | None, draft: Spec) -> str | None:
    """What people have asked for is never rewritten to match the code: it only gains the draft's new sections."""
    if not present:
        return draft.text
    known, end = {section.ref for section in present.sections}, line_end_of(present.text)
    new = "".join(f"\n{section.text}\n" for section in draft.sections if section.slug and section.ref not in known)
    return present.text + end * (not present.text.endswith("\n")) + new.replace("\n", end) if new else None


def files_by_section(
    marked: Spec, known: Collection[str], given: Sequence[str], row: str
) -> Iterator[tuple[str, list[str]]]:
    """Those that its marker names, or else its text, the section above, its spec's `row`, or its whole session."""
    above = {-1: _named(row, given) or _named(marked.text, known) or list(given)}
    for section in marked.sections:
        marker = " ".join(_FILES.findall(section.text))
        above = {level: files for level, files in above.items() if level < section.level}
        above[section.level] = _named(marker, known) or _named(section.text, given) or above[max(above)]
        yield section.ref, above[section.level]


def _named(text: str, paths: Collection[str]) -> list[str]:
    words = {*re.findall(r"[\w./@+-]*[\w/]", text), *(part.strip(" `\r\n") for part in text.split(","))}
    names = {word.removeprefix("./") for word in words}
    folders = tuple(name for name in names if name.endswith("/"))
    return [path for path in paths if path in names or path.startswith(folders)]
