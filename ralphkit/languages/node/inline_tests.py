"""Puts back the tests that vitest finds inside source files, under `if (import.meta.vitest)`."""

from typing import TYPE_CHECKING

from ralphkit.languages.syntax.grammar import syntax_tree

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MARK = "import.meta.vitest"


def with_old_blocks(grammar: str, old: str, new: str) -> str | None:
    if _MARK not in old or not (before := [block.text() for block in _blocks(grammar, old)]):
        return None
    after = _blocks(grammar, new)
    if before == [block.text() for block in after]:
        return new
    for block in reversed(after):
        new = new[: block.range().start.index] + new[block.range().end.index :]
    return "\n".join([new, *before, ""])


def _blocks(grammar: str, text: str) -> list["SgNode"]:
    statements = syntax_tree(grammar, text).children()
    return [it for it in statements if (condition := it.field("condition")) and _MARK in condition.text()]
