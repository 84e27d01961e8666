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
    # This is the kind of its parent, which tells `(a,)` from `(a)`.
    within: str
    node: "SgNode"
    is_in_an_import: bool


def tokens_of(grammar: Grammar, text: str) -> Iterator[Token]:
    waiting = [(grammar.parse(text), 0, "", False)]
    while waiting:
        node, depth, within, is_in_an_import = waiting.pop()
        if is_comment(node):
            continue
        is_in_an_import |= bool(depth) and is_an_import(grammar, node)
        if (children := node.children()) and node.kind() not in grammar.texts:
            waiting += [(child, depth + 1, node.kind(), is_in_an_import) for child in reversed(children)]
        elif depth and not _is_layout(node):
            yield Token(depth, node.text(), within, node, is_in_an_import)


def is_an_import(grammar: Grammar, node: "SgNode") -> bool:
    return node.kind() in grammar.imports or bool(_REQUIRES.fullmatch(node.text()))


def _is_layout(leaf: "SgNode") -> bool:
    return leaf.text() in _PUNCTUATION and (not leaf.is_named() or leaf.kind() in ("string_start", "string_end"))


def is_same_code(grammar: Grammar, old: str, new: str) -> bool:
    """Say whether two texts differ in nothing but their layout and comments."""
    before, after = ([token[:3] for token in tokens_of(grammar, text)] for text in (old, new))
    return before == after


def has_only_lost_imports(grammar: Grammar, old: str, new: str) -> bool:
    """Say whether two texts differ in nothing but layout, comments, and imports that the new one lacks."""
    before, after = (list(tokens_of(grammar, text)) for text in (old, new))
    old_code, new_code = ([it[:3] for it in tokens if not it.is_in_an_import] for tokens in (before, after))
    rest = (token.text for token in before if token.is_in_an_import)
    return old_code == new_code and all(token.text in rest for token in after if token.is_in_an_import)
