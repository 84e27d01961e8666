"""Puts back the tests that are inside a file of Rust source, by way of its syntax tree."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from ralphkit.languages.syntax.grammar import syntax_tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TEST = re.compile(r"#\[\s*[\w:]*test\w*\s*[\](]")
_ONLY_IN_TESTS = re.compile(r"#\[\s*cfg\((all\(.*)?(?<!not\()\btest\b")
_EXAMPLE = re.compile(r"(?ms)^\s*//[/!] *```.*?^\s*//[/!] *```")
_MODULE_DOCS = re.compile(r"(?m)(^[ \t]*//!.*\n)+")
_HAS_ITEMS_INSIDE = ("mod_item", "impl_item", "trait_item")

# This is the start and the end of a piece of the new text, and what to put in its place.
_Replacement = tuple[int, int, str]


@dataclass(frozen=True)
class _Item:
    """Holds a function, a module or the like, with the comments and the attributes before it."""

    node: "SgNode"
    start: int
    preamble: str

    @property
    def end(self) -> int:
        return self.node.range().end.index

    @property
    def text(self) -> str:
        return self.preamble + self.node.text()

    @property
    def name(self) -> tuple[str, ...]:
        """Return what tells the item from its neighbours, which for an `impl` is its first line."""
        name = self.node.field("name")
        return (self.node.kind(), name.text()) if name else _tokens(self.node.text().partition("{")[0])

    @property
    def body(self) -> "SgNode | None":
        return self.node.field("body") if self.node.kind() in _HAS_ITEMS_INSIDE else None

    @property
    def is_a_test(self) -> bool:
        return self._has_attribute(_TEST)

    @property
    def is_for_tests(self) -> bool:
        return self.is_a_test or self._has_attribute(_ONLY_IN_TESTS)

    def _has_attribute(self, attribute: re.Pattern[str]) -> bool:
        return bool(attribute.search(re.sub(r"(?m)^\s*//.*", "", self.preamble)))


def with_old_tests(old: str, new: str) -> str | None:
    """Return the new code with its test modules, its test functions and its documented examples as they were."""
    if not any(each.search(old) for each in (_TEST, _ONLY_IN_TESTS, _EXAMPLE)):
        return None
    before, text = (each.encode(errors="replace").decode() for each in (old, new))
    items = _items(syntax_tree("rust", before), before)
    if _is_a_test_module(items):
        return new if _tokens(before) == _tokens(text) else old
    replacements = [*_old_module_docs(before, text), *_restorations(items, syntax_tree("rust", text), before, text)]
    for start, end, replacement in sorted(replacements, key=lambda each: each[:2])[::-1]:
        text = text[:start] + replacement + text[end:]
    return text if replacements else new


def is_for_tests(node: "SgNode") -> bool:
    """Say whether a node is a test, or is compiled only for tests."""
    preamble = takewhile(lambda each: each.kind().endswith(("attribute_item", "comment")), node.prev_all())
    attributes = (each.text() for each in preamble if each.kind() == "attribute_item")
    return any(_TEST.search(each) or _ONLY_IN_TESTS.search(each) for each in attributes)


def _is_a_test_module(items: list[_Item]) -> bool:
    """Say whether a file is the body of a `mod tests;`. It has tests, uses its parent, and offers nothing."""
    code = [item.node.text() for item in items]
    uses_its_parent = any(each.startswith("use super::") for each in code)
    return uses_its_parent and any(item.is_a_test for item in items) and not any(it.startswith("pub") for it in code)


def _restorations(before: list[_Item], parent: "SgNode", old: str, new: str) -> Iterator[_Replacement]:
    after = _items(parent, new)
    yield from _old_tests(before, after, end=parent.range().end.index - (parent.kind() != "source_file"))
    code = [item for item in after if not item.is_for_tests]
    for item in before:
        if not item.is_for_tests and (same := _take_namesake(item, code)):
            if not _examples(item.preamble) <= _examples(same.preamble):
                yield same.start, same.node.range().start.index, item.preamble
            if item.body and same.body:
                yield from _restorations(_items(item.body, old), same.body, old, new)


def _old_tests(before: list[_Item], after: list[_Item], end: int) -> Iterator[_Replacement]:
    """Put back all that is for tests among these items, unless the change has only added test functions."""
    old, new = ([item for item in items if item.is_for_tests] for items in (before, after))
    known, present = ({_tokens(item.text) for item in items} for items in (old, new))
    if not old or (known <= present and all(item.is_a_test or _tokens(item.text) in known for item in new)):
        return
    # An import that only the tests still need may have moved into their module.
    moved = _imports(item.node for item in before) - _imports(item.node for item in after)
    for item in old:
        same = _take_namesake(item, new)
        text = item.text
        if item.body and same and same.body:
            needed = (moved & _imports(same.body.children())) - _imports(item.body.children())
            text = "\n".join([text.removesuffix("}"), *sorted(needed), "}"])
        yield (same.start, same.end, text) if same else (end, end, f"\n{text}\n")
    yield from ((item.start, item.end, "") for item in new)


def _old_module_docs(old: str, new: str) -> Iterator[_Replacement]:
    before, after = _MODULE_DOCS.search(old), _MODULE_DOCS.search(new)
    if before and not _examples(before[0]) <= _examples(after[0] if after else ""):
        yield *(after.span() if after else (0, 0)), before[0]


def _take_namesake(item: _Item, others: list[_Item]) -> _Item | None:
    """Remove the first item of the same name from a list, and return it."""
    return next((others.pop(index) for index, other in enumerate(others) if other.name == item.name), None)


def _items(parent: "SgNode", text: str) -> list[_Item]:
    items, starts = [], []
    for node in parent.children():
        starts.append(node.range().start.index)
        if not node.is_named() or node.text().startswith("//!"):
            starts = []
        elif node.kind() != "attribute_item" and not node.kind().endswith("comment"):
            items.append(_Item(node, starts[0], text[starts[0] : starts[-1]]))
            starts = []
    return items


def _imports(nodes: Iterable["SgNode"]) -> set[str]:
    return {node.text() for node in nodes if node.kind() == "use_declaration"}


def _examples(docs: str) -> set[tuple[str, ...]]:
    return set(map(_tokens, _EXAMPLE.findall(docs)))


def _tokens(text: str) -> tuple[str, ...]:
    """Split code so that two texts are equal if they differ only in the spaces outside their strings."""
    return tuple(re.findall(r'(?s)"(?:\\.|[^"\\])*"|\w+|\S', text))
