"""Parses Markdown into blocks, and finds the lines that each block covers."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ralphkit.system.user_files import BYTE_ORDER_MARK, refuse_conflict

_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100, "inline_definitions": True}).disable("inline")
_INLINE = MarkdownIt("commonmark")
_MARKUP = re.compile(r"[*_`\[<&\\\r\n]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# On many Mac keyboards `#` takes the Option key, which also turns the next space into a no-break space.
# Text that is pasted from a web page has one after its bullets too.
_MARK_AND_NO_BREAK_SPACE = re.compile(r"^(#{1,6}|[ \t]*(?:[-*+]|\d+[.)])(?=\xa0\[))\xa0", re.MULTILINE)
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?:#[^\n]*\n|\r?\n)*[\w-]+:.*?\n---[ \t]*(?=\r?\n|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Document:
    """Holds the lines of a Markdown text and the tokens of its blocks. Line numbers count from 0."""

    lines: list[str]
    tokens: list[Token]
    # The first line after any front matter.
    start: int = 0

    @classmethod
    def parse(cls, text: str) -> "Document":
        text = text.removeprefix(BYTE_ORDER_MARK)
        lines = split_lines(text)
        text = _MARK_AND_NO_BREAK_SPACE.sub(r"\1 ", text)
        # Front matter is blanked out, since Markdown would read it as a rule and a heading.
        if front := _FRONT_MATTER.match(text):
            breaks = front[0].count("\n")
            return cls(lines, _BLOCKS.parse("\n" * breaks + text[front.end() :]), breaks + 1)
        return cls(lines, _BLOCKS.parse(text))

    def code_lines(self) -> set[int]:
        """Return the numbers of the lines in code blocks."""
        return self._lines_of("fence", "code_block")

    def verbatim_lines(self) -> set[int]:
        """Return the numbers of the lines in code blocks and HTML blocks, which include comments."""
        return self._lines_of("fence", "code_block", "html_block")

    def _lines_of(self, *token_types: str) -> set[int]:
        return {n for token in self.tokens if token.type in token_types for n in span(token)}


def without_conflict(name: str, text: str) -> str:
    """Return the text unchanged, or raise InputError if it has conflict markers outside code and HTML blocks."""
    remedy = "Keep what should stay, and remove the markers."
    refuse_conflict(name, text, remedy, lambda text: Document.parse(text).verbatim_lines())
    return text


def split_lines(text: str) -> list[str]:
    """Split a text into lines, with their ends, as the parser does. `str.splitlines` breaks at more characters."""
    return _LINE.findall(text.removeprefix(BYTE_ORDER_MARK))


def span(token: Token) -> range:
    """Return the numbers of the lines that a token covers, counted from 0."""
    return range(*token.map) if token.map else range(0)


def plain_text(inline: str) -> str:
    """Return a heading as a reader sees it, without emphasis marks, tags or link targets."""
    if not _MARKUP.search(inline):
        return inline
    pieces = _INLINE.parseInline(inline)[0].children or []
    return "".join(piece.content for piece in pieces if piece.type in ("text", "code_inline"))


def linked_path(source: str, target: str) -> str:
    """Return the path, from the project's folder, that a link in the file `source` leads to."""
    file = unquote(target.partition("#")[0].partition("?")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), file) if file else source).lstrip("/")


def links_in(document: Document) -> Iterator[tuple[int, str]]:
    """Yield the line, counted from 1, and the target of each link, image and link definition."""
    for token in document.tokens:
        line = span(token).start + 1
        if token.type == "definition":
            yield line, token.meta["url"]
        for piece in _INLINE.parseInline(token.content)[0].children or () if token.type == "inline" else ():
            line += piece.type in ("softbreak", "hardbreak")
            if target := piece.attrs.get("href") or piece.attrs.get("src"):
                yield line, str(target)
