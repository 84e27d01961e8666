"""Splits code among the sessions that write specs of it, and works out which files each section describes."""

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

_FILES_MARKER = re.compile(r"^[ \t]*<!--\s*files?:(.*?)-->[ \t]*\r?\n?", re.MULTILINE | re.DOTALL | re.IGNORECASE)
# Besides its text, each file costs a line in the prompt and a call to read it.
_OVERHEAD_BYTES_PER_FILE = 500


def undescribed(project: Project, sizes: Mapping[str, int], folder: str) -> dict[str, int]:
    """Return the sizes of the source files at or below `folder` that no section is linked to yet."""
    linked = {path for record in project.lock.sections.values() for path in record.paths}
    excluded = [*project.settings.tests, *project.settings.protect, *ALL_LANGUAGES.vendored]
    inside = (path for path in sizes if folder == "." or f"{path}/".startswith(f"{folder}/"))
    wanted = (path for path in inside if sizes[path] and is_source(path) and path not in linked)
    return {path: sizes[path] for path in wanted if not matches(excluded, [path])}


def in_parts(sizes: Mapping[str, int], prompt_tokens: int) -> list[dict[str, int]]:
    """Split the files into parts of half a prompt each. A folder's files stay together if they fit."""
    folders = (list(files) for _, files in groupby(sorted(sizes, key=posixpath.split), posixpath.dirname))
    parts = pack(folders, lambda path: sizes[path] + _OVERHEAD_BYTES_PER_FILE, prompt_tokens * BYTES_PER_TOKEN // 2)
    return [{path: sizes[path] for path in part} for part in parts]


def without_markers(text: str) -> str:
    """Remove the `<!-- files: … -->` comments with which the agent names a section's files."""
    return _FILES_MARKER.sub("", text)


def extended(present: Spec | None, draft: Spec) -> str | None:
    """Return a spec's text with the draft's new sections appended, or None if there are none.

    What people have asked for is never rewritten to match the code. With no spec yet, the whole draft is returned.
    """
    if not present:
        return draft.text
    known, end = {section.ref for section in present.sections}, line_end_of(present.text)
    new = "".join(f"\n{section.text}\n" for section in draft.sections if section.slug and section.ref not in known)
    return present.text + end * (not present.text.endswith("\n")) + new.replace("\n", end) if new else None


def files_by_section(
    marked: Spec, known: Collection[str], given: Sequence[str], row: str
) -> Iterator[tuple[str, list[str]]]:
    """Yield each section's ref with the files that it describes.

    The first of these that names any files decides: the section's marker, its text, the section that encloses it, the
    spec's `row` in the lookup table, and the spec's whole text. The last resort is all the files that the session was
    `given`.
    """
    by_level = {-1: _named(row, given) or _named(marked.text, known) or list(given)}
    for section in marked.sections:
        marker = " ".join(_FILES_MARKER.findall(section.text))
        by_level = {level: files for level, files in by_level.items() if level < section.level}
        by_level[section.level] = _named(marker, known) or _named(section.text, given) or by_level[max(by_level)]
        yield section.ref, by_level[section.level]


def _named(text: str, paths: Collection[str]) -> list[str]:
    """Return those of the paths that the text names, either directly or by a folder."""
    words = {*re.findall(r"[\w./@+-]*[\w/]", text), *(part.strip(" `\r\n") for part in text.split(","))}
    names = {word.removeprefix("./") for word in words}
    folders = tuple(name for name in names if name.endswith("/"))
    return [path for path in paths if path in names or path.startswith(folders)]
