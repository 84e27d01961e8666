"""Splits source code into the tokens that decide what it does, so that layout and comments compare as equal."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ralphkit.languages.syntax.grammar import Grammar, is_comment

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# A formatter adds and removes these.
_PUNCTUATION = (",", ";", '"', "'")
_REQUIRES = re.compile(r"(?s)((const|let|var)\s[^=]*=\s*)?require(_relative)?[ (]\s*[\"'][^\"']*[\"']\)?[.\w]*;?")


class Token(NamedTuple):
    # This is how deep it is in the syntax tree, which tells how the code is nested.
    depth: int
    text: str
    node: "SgNode"
    is_in_an_import: bool


def tokens_of(grammar: Grammar, text: str) -> Iterator[Token]:
    waiting = [(grammar.parse(text), 0, False)]
    while waiting:
        node, depth, is_in_an_import = waiting.pop()
        if is_comment(node):
            continue
        is_in_an_import |= node.kind() in grammar.imports or bool(depth and _REQUIRES.fullmatch(node.text()))
        if (children := node.children()) and node.kind() not in grammar.texts:
            waiting += [(child, depth + 1, is_in_an_import) for child in reversed(children)]
        elif depth and (node.kind() in grammar.texts or node.text() not in _PUNCTUATION):
            yield Token(depth, node.text(), node, is_in_an_import)


def is_same_code(grammar: Grammar, old: str, new: str) -> bool:
    """Say whether two texts differ in nothing but their layout and comments."""
    before, after = ([token[:2] for token in tokens_of(grammar, text)] for text in (old, new))
    return before == after
