"""Specs, their sections, and the `file#slug` references that cite them."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import dropwhile, takewhile
from pathlib import Path
from urllib.parse import unquote

from ralphkit.errors import suggest
from ralphkit.project.files import read_text
from ralphkit.project.markdown import Document, plain_text, span, without_conflict
from ralphkit.project.signs import SIGN_NAMES


@dataclass(frozen=True)
class Section:
    """A heading and the text up to the next one. Text before the first heading has no slug."""

    file: str
    slug: str
    title: str
    level: int
    text: str

    @property
    def ref(self) -> str:
        return f"{self.file}#{self.slug}" if self.slug else self.file


@dataclass(frozen=True)
class Spec:
    path: str
    text: str

    @property
    def sections(self) -> tuple[Section, ...]:
        return _split(self.path, self.text)

    @property
    def title(self) -> str:
        return next((section.title for section in self.sections if section.title), "")


@dataclass(frozen=True)
class Specs:
    folder: str
    files: tuple[Spec, ...]

    @classmethod
    def load(cls, root: Path, folder: str) -> "Specs":
        names = [name for name in markdown_files(root, folder) if not _is_aside(folder, name)]
        specs = (Spec(name, without_conflict(name, read_text(root, name))) for name in names)
        return cls(folder, tuple(spec for spec in specs if spec.text.strip()))

    def resolve(self, ref: str) -> list[Section]:
        """The cited sections with their subsections; none if `ref` points nowhere."""
        spec, slug = self._locate(ref)
        sections = spec.sections if spec else ()
        if not slug:
            return list(sections)
        onward = list(dropwhile(lambda section: section.slug != slug, sections))
        return [*onward[:1], *takewhile(lambda section: section.level > onward[0].level, onward[1:])]

    def cited(self, refs: Iterable[str]) -> list[Section]:
        return list(dict.fromkeys(section for ref in refs for section in self.resolve(ref)))

    def explain_missing(self, ref: str) -> str:
        spec, slug = self._locate(ref)
        if spec is None:
            remedy = suggest(ref.partition("#")[0], self._by_path, "Correct the path or remove the field.")
            return f"`{ref}` names no spec in {self.folder}/. {remedy}"
        slugs = [section.slug for section in spec.sections if section.slug]
        remedy = suggest(slug, slugs, "Cite one of its headings, or the whole file.")
        return f"{spec.path} has no section `#{slug}`. {remedy}"

    def _locate(self, ref: str) -> tuple[Spec | None, str]:
        file, _, anchor = _composed(unquote(ref)).partition("#")
        paths = (posixpath.normpath(path) for path in (file, f"{self.folder}/{file}"))
        return next(filter(None, map(self._by_path.get, paths)), None), slugify(anchor)

    @cached_property
    def _by_path(self) -> dict[str, Spec]:
        return {_composed(spec.path): spec for spec in self.files}


def markdown_files(root: Path, folder: str) -> list[str]:
    # Editors keep their lock and swap files beside a spec, under a name with a dot first.
    found = (path for path in (root / folder).rglob("*.[mM][dD]") if not path.name.startswith("."))
    return sorted(path.relative_to(root).as_posix() for path in found if path.is_file())


def slugify(title: str) -> str:
    """As GitHub makes a heading's anchor, except that a no-break space counts as the space that it looks like."""
    hyphenated = re.sub(r"\s", "-", _composed(title).lower())
    return "".join(c for c in hyphenated if c in "-_" or unicodedata.category(c)[0] in "LMN")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _is_aside(folder: str, name: str) -> bool:
    return name.lower() == f"{folder}/readme.md".lower() or posixpath.basename(name) in SIGN_NAMES


@lru_cache(maxsize=4096)
def _split(path: str, text: str) -> tuple[Section, ...]:
    document = Document.parse(text)
    starts = [(0, "", "", 0)]
    uses: Counter[str] = Counter()
    for opening, content in zip(document.tokens, document.tokens[1:], strict=False):
        if opening.type == "heading_open" and opening.level == 0:
            title = plain_text(content.content).strip()
            slug = stem = slugify(title) or "section"
            while uses[slug]:
                slug = f"{stem}-{uses[stem]}"
                uses[stem] += 1
            uses[slug] += 1
            starts.append((span(opening).start, slug, title, int(opening.tag[1])))
    ends = [*(start[0] for start in starts[1:]), len(document.lines)]
    sections = (
        Section(path, slug, title, level, "".join(document.lines[start:end]).strip("\n").rstrip())
        for (start, slug, title, level), end in zip(starts, ends, strict=True)
    )
    return tuple(section for section in sections if section.text)
