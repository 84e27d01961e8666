"""Computes a section's fingerprint: a digest of what it says, which ignores how it is laid out.

Locks store fingerprints, so the way they are computed must never change. The parser only locates the blocks, which
CommonMark defines. What counts within them is decided here.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence

from markdown_it.token import Token

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)
# Lines are also wrapped where there is no space: after a hyphen, and anywhere in Chinese and Japanese.
_WRAP_POINT = re.compile(r"(?<=[^\W\d]-)(?=[^\W\d])|(?=[{0}])|(?<=[{0}])".format("\u3001-\u9fff\uff00-\uffef"))
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*-)[-:| \t]+$", re.MULTILINE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def fingerprint(heading: str, blocks: Sequence[Token], lines: Sequence[str]) -> str:
    """Return a digest of the heading and one of the body, so that a renamed section can be told from a new one."""
    return f"{_digest(list(_words(heading)))[:6]}-{_digest(list(_content(blocks, lines)))[:12]}"


def heading_of(fingerprint: str) -> str:
    """Return the heading's digest from a fingerprint."""
    return fingerprint.partition("-")[0]


def body_of(fingerprint: str) -> str | None:
    """Return the body's digest from a fingerprint, or None for a heading with no text of its own."""
    body = fingerprint.partition("-")[2]
    return None if _EMPTY_DIGEST.startswith(body) else body


def _content(blocks: Sequence[Token], lines: Sequence[str]) -> Iterator[str]:
    """Yield the words of these blocks in order, with marks for their structure. Only marks start with a space."""
    depth = 0
    for block in blocks:
        match block.type:
            case "list_item_open" | "list_item_close":
                depth += block.nesting
                yield from [f" item {depth} {block.info}"] if block.nesting > 0 else []
            case "blockquote_open":
                yield " quote"
            case "fence" | "code_block":
                yield f" code {block.info.strip()}\n{block.content.rstrip(chr(10))}"
            case "html_block" if "<pre" in block.content.lower():
                yield f" code\n{block.content.strip()}"
            case "definition" if block.map:
                yield from _words("".join(lines[slice(*block.map)]))
            case "inline" | "html_block":
                yield from _table(block.content) if _TABLE_RULE.search(block.content) else _words(block.content)


def _table(text: str) -> Iterator[str]:
    for row in _TABLE_RULE.sub("", text, count=1).split("\n"):
        for cell in _CELL_EDGE.split(row.strip().removeprefix("|").removesuffix("|")):
            yield from (*_words(cell), " cell")


def _words(text: str) -> Iterator[str]:
    pieces = _CODE_SPAN.split(text)
    for prose, code in zip(pieces[::3], [*pieces[2::3], None], strict=True):
        may_wrap_unseen = "-" in prose or not prose.isascii()
        yield from (_WRAP_POINT.sub(" ", unicodedata.normalize("NFC", prose)) if may_wrap_unseen else prose).split()
        if code is not None:
            yield " span " + re.sub(r" *\n[ \t]*", " ", code)


def _digest(words: list[str]) -> str:
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()


_EMPTY_DIGEST = _digest([])
