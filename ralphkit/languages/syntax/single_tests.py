"""Finds single tests in a test file, and takes them out."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from ralphkit.languages.syntax.grammar import Grammar, all_of, is_comment
from ralphkit.languages.syntax.tokens import tokens_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TITLED_TEST = re.compile(r"""(?s)(?:it|test|specify)\b[.\w]*[ (]\s*(["'`])(.+?)(?<!\\)\1""")


def places_of_tests(grammar: Grammar, text: str, ids: Collection[str]) -> dict[str, list[tuple[int, int]]]:
    """Return where each of these tests starts and ends in a file's text, or nothing if it is not there."""
    tests, places = list(_tests_in(grammar, grammar.parse(text))), {}
    for id in ids:
        named = [(name, node) for name, node in tests if _is_named_in(name, id)]
        longest = max((len(name) for name, _ in named), default=0)  # One title may be the end of another.
        places[id] = [_span_of(node) for name, node in named if len(name) == longest]
    return places


def spans_of_tests(grammar: Grammar, root: "SgNode", ids: Collection[str]) -> list[tuple[int, int]]:
    """Return the start and the end of all that may be one of these tests, in a file's syntax tree."""
    lines = "\n".join(ids)
    return [_span_of(node) for name, node in _tests_in(grammar, root) if _is_named_in(name, lines)]


def without_tests(grammar: Grammar, text: str, ids: Collection[str]) -> str | None:
    """Return a file's text without these tests and the imports that only they use, or None if one is not found.

    A test that shares its name with another, in a different class or suite, counts as not found.
    """
    places = places_of_tests(grammar, text, ids).values()
    if any(len(spans) != 1 for spans in places):
        return None
    trimmed = _without(text, {span for [span] in places})
    # An unused import stops Go's compiler, and most linters.
    used, still_used = (_words_of_code(grammar, each) for each in (text, trimmed))
    statements = all_of(grammar.parse(trimmed), grammar.imports)
    imports = [each for it in statements for each in (_entries_of(it) or [it])]
    words = ((each, set(re.findall(r"\w+", each.text())) & used) for each in imports)
    return _without(trimmed, {_span_of(each) for each, own in words if own and own.isdisjoint(still_used)})


def _entries_of(statement: "SgNode") -> list["SgNode"]:
    """Return the imports that one statement lists in brackets, as in Go."""
    return [each for it in statement.children() if it.kind().endswith("_spec_list") for each in it.named_children()]


def _words_of_code(grammar: Grammar, text: str) -> set[str]:
    names = (it for it in tokens_of(grammar, text) if it.node.kind().endswith("identifier") and not it.is_in_an_import)
    return {name.text for name in names}


def _without(text: str, spans: Collection[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        before, after = text[:start].rstrip(), text[end:]
        # The first in a block leaves its place to the next, and any other takes the blank lines above it along.
        is_first = before.endswith((":", "{", " do")) and after.strip() and not after.lstrip().startswith(("}", "end"))
        text = text[:start] + after.lstrip() if is_first or not before else before + after
    return text


def _is_named_in(name: str, ids: str) -> bool:
    """Say whether a function or a title is that of a test with one of these ids, which are on a line each."""
    return name in ids and bool(re.search(rf"(?m)(?<!\w){re.escape(name)}($|[\[/(])", ids))


def _tests_in(grammar: Grammar, root: "SgNode") -> Iterator[tuple[str, "SgNode"]]:
    for function in all_of(root, grammar.functions):
        if name := function.field("name"):
            yield name.text(), function
    for call in all_of(root, grammar.calls):
        if titled := _TITLED_TEST.match(call.text()):
            yield re.sub(r"\\(.)", r"\1", titled[2]), call


def _span_of(test: "SgNode") -> tuple[int, int]:
    """Return where a test starts and ends, with its decorators and the comments just above it."""
    if (parent := test.parent()) and parent.kind() in ("decorated_definition", "expression_statement"):
        test = parent
    first = test
    for above in takewhile(lambda each: each.kind() == "attribute_item" or is_comment(each), test.prev_all()):
        if above.range().end.line < first.range().start.line - 1:
            break
        first = above
    return first.range().start.index, test.range().end.index
