"""Tells from an edit's syntax whether it may change what the tests of other files do. It errs towards yes."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from ralphkit.languages.syntax.grammar import Grammar, all_of, is_comment
from ralphkit.languages.syntax.single_tests import spans_of_tests
from ralphkit.languages.syntax.tokens import is_an_import

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SETS_A_MEMBER = re.compile(r"(?<![\w.])(\w+)(?:(?:\.|::)\w+|\[[^\]]*\])+\s*[-+|]?=(?![=>~])")
_SHARED_NAME = re.compile(r"[A-Z]\w*|global(This)?|process|require|window")


def edits_only_tests(grammar: Grammar, old: str, new: str, ids: Collection[str]) -> bool:
    """Say whether two texts differ only in comments, imports, the tests with these ids, and the groups around those."""
    roots = map(grammar.parse, (old, new))
    before, after = (list(_besides(grammar, root, spans_of_tests(grammar, root, ids))) for root in roots)
    return before == after


def adds_a_patch(grammar: Grammar, old: str, new: str) -> bool:
    """Say whether an edit adds a line that changes a module or a class for good, as `calc.add = max` does."""
    added = "\n".join(set(new.splitlines()) - set(old.splitlines()))
    if grammar.patches and re.search(grammar.patches, added):
        return True
    if not (owners := set(_SETS_A_MEMBER.findall(added))):
        return False
    root = grammar.parse(new)
    imports = (*all_of(root, grammar.imports), *(it for it in root.children() if is_an_import(grammar, it)))
    imported = {word for each in imports for word in re.findall(r"\w+", each.text())}
    return any(name in imported or _SHARED_NAME.fullmatch(name) for name in owners)


def _besides(grammar: Grammar, parent: "SgNode", tests: list[tuple[int, int]]) -> Iterator[str]:
    """Yield the code below a node that is no test. A group's title or name counts only if it calls something."""
    kind = parent.kind()
    has_statements = not parent.parent() or kind in grammar.blocks or kind.endswith(("body", "declaration_list"))
    for node in parent.named_children():
        start, end = node.range().start.index, node.range().end.index
        if is_comment(node) or is_an_import(grammar, node) or any(a <= start and end <= b for a, b in tests):
            continue
        if inside := [(a, b) for a, b in tests if start <= a and b <= end]:
            yield from _besides(grammar, node, inside)
        elif has_statements or all_of(node, grammar.calls):
            yield node.text()
