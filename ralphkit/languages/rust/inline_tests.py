"""Puts back the tests that are inside a file of Rust source, by way of its syntax tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TEST = re.compile(r"#\[\s*[\w:]*test\w*\s*[\](]")
_ONLY_IN_TESTS = re.compile(r"#\[\s*cfg\((all\(.*)?(?<!not\()\btest\b")


@dataclass(frozen=True)
class _Item:
    """Holds a function, a module or the like, from its first attribute on."""

    node: "SgNode"
    attributes: str
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.node.range().end.index

    @property
    def name(self) -> str:
        name = self.node.field("name")
        return f"{self.node.kind()} {name.text()}" if name else self.text

    @property
    def body(self) -> "SgNode | None":
        return self.node.field("body") if self.node.kind() == "mod_item" else None

    @property
    def is_for_tests(self) -> bool:
        return bool(_TEST.search(self.attributes) or _ONLY_IN_TESTS.search(self.attributes))


def with_old_tests(old: str, new: str) -> str | None:
    """Return the new code with the old tests, their modules and their helpers as they were. New tests stay."""
    from ast_grep_py import SgRoot  # It is slow to import.

    if not (_TEST.search(old) or _ONLY_IN_TESTS.search(old)):
        return None
    old, text = (each.encode(errors="replace").decode() for each in (old, new))
    before, after = (SgRoot(each, "rust").root() for each in (old, text))
    edits = sorted(_restorations(list(_items(before, old)), after, old, text, is_in_tests=False), reverse=True)
    for start, end, replacement in edits:
        text = text[:start] + replacement + text[end:]
    return text if edits else new


def _restorations(
    before: list[_Item], parent: "SgNode", old: str, new: str, is_in_tests: bool
) -> Iterator[tuple[int, int, str]]:
    """Yield the start, the end and the old text of each piece of `new` that has to be put back."""
    after = list(_items(parent, new))
    end = parent.range().end.index - (parent.kind() != "source_file")
    unchanged = {_tokens(item.text) for item in after}
    for item in before:
        judges = is_in_tests or item.is_for_tests
        same = next((each for each in after if each.name == item.name), None)
        # The new imports stay, since the code that they lead to may have moved.
        if _tokens(item.text) in unchanged or item.node.kind() == "use_declaration":
            continue
        if item.body and same and same.body:
            if judges and _tokens(item.attributes) != _tokens(same.attributes):
                yield same.start, same.node.range().start.index, f"{item.attributes}\n"
            yield from _restorations(list(_items(item.body, old)), same.body, old, new, judges)
        elif judges:
            yield (same.start, same.end, item.text) if same else (end, end, f"\n{item.text}\n")
    known = {item.name for item in before}
    # A new macro, function or inner attribute could stand in for what the old tests use, such as `assert_eq!`.
    used = {word for item in before for word in re.findall(r"\w+", item.text)} if is_in_tests else set()
    for item in after if is_in_tests else ():
        is_inner_attribute = item.node.kind() == "inner_attribute_item" and "cfg" in item.text
        if item.name not in known and not item.is_for_tests and (item.name.split()[-1] in used or is_inner_attribute):
            yield item.start, item.end, ""


def _items(parent: "SgNode", text: str) -> Iterator[_Item]:
    attributes: list[SgNode] = []
    for node in parent.children():
        if node.kind() == "attribute_item":
            attributes.append(node)
        elif node.is_named() and not node.kind().endswith("comment"):
            start = [*attributes, node][0].range().start.index
            yield _Item(
                node, "\n".join(each.text() for each in attributes), start, text[start : node.range().end.index]
            )
            attributes = []


def _tokens(text: str) -> tuple[str, ...]:
    """Split code so that two texts are equal if they differ only in the spaces outside their strings."""
    return tuple(re.findall(r'(?s)"(?:\\.|[^"\\])*"|\w+|\S', text))
