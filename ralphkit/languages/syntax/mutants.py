"""Makes mutants: copies of a source file that each have one small fault, which a good test would notice."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from ralphkit.languages.syntax.grammar import Grammar, all_of, is_comment
from ralphkit.text import one_line

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_OPPOSITES = (("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("in", "not in"), ("is", "is not"))
_COUNTERPARTS = (("+", "-"), ("+=", "-="), ("&&", "||"), ("and", "or"), ("<<", ">>"))
_BOUNDARIES = (("<", "<="), (">", ">="))
_TRUTHS = (("true", "false"), ("True", "False"))
_OPPOSITE, _COUNTERPART, _BOUNDARY, _TRUTH = (
    dict([*pairs, *(pair[::-1] for pair in pairs)]) for pairs in (_OPPOSITES, _COUNTERPARTS, _BOUNDARIES, _TRUTHS)
)
_SWAPS = {**_OPPOSITE, **_COUNTERPART, "*": "+", "/": "*", "//": "*", "%": "*", "*=": "+="}
# No test is expected to notice a fault in these.
_UNTESTED_KIND = re.compile(r"decorator|attribute_item|annotation|assert_statement|^type$|_type$|^type_|^preproc_inc")
_UNTESTED_CALL = re.compile(r"(?i)(\w+\.)?_?(log|logger|logging|warnings|slog)[.:]|(require|import|debug|assert)\(")
_RETURNS_NOTHING = re.compile(r"""\{?\s*return\s*(None|null|undefined|nil|""|''|\[\]|\{\})?\s*;?\s*\}?""")
_ERROR_CALL = re.compile(r"(?i)[\w.:! ]*(error|errorf|errors\.new|exception|panic!?|bail!|expect)\(|raise\b")


@dataclass(frozen=True)
class Mutant:
    """Describes one fault, as a piece of the file's text to replace."""

    # This counts from 1.
    line: int
    start: int
    end: int
    replacement: str
    # This says what is wrong, as in "`a + b` with `-` for `+`".
    fault: str
    # A changed value or a dropped call only fills up a sample that has too few faults in the logic.
    is_in_logic: bool
    # This is true if it drops a raise or an early return.
    drops_an_exit: bool = False

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.replacement + text[self.end :]


def mutants_of(grammar: Grammar, text: str, lines: Collection[int]) -> list[Mutant]:
    """Return every mutant of a file's text whose fault starts on one of these lines, which count from 1."""
    root, found = grammar.parse(text), []
    lines = {*lines, *_lines_behind_guards(grammar, root, lines)}
    makers = (
        (grammar.operations, _swapped_operator),
        (grammar.branches, _negated_condition),
        (grammar.returns, _dropped_return),
        (grammar.raises, _dropped_raise),
        (grammar.calls, _dropped_call),
        (grammar.numbers, _other_number),
        (grammar.texts, _other_text),
        (grammar.truths, _other_truth),
    )
    for kinds, make in makers:
        near = (node for node in all_of(root, kinds) if node.is_named() and _reaches(node, lines))
        found += [it for node in near if not _is_spared(grammar, node) for it in make(grammar, node)]
    return [mutant for mutant in found if mutant.line in lines]


def joined(text: str, mutants: Collection[Mutant]) -> Mutant:
    """Return one mutant of a file's text that has all these faults. One that lies inside another is left out."""
    first, *others = sorted(mutants, key=lambda mutant: mutant.start)
    for mutant in others:
        if mutant.start >= first.end:
            between = text[first.end : mutant.start]
            first = replace(first, end=mutant.end, replacement=first.replacement + between + mutant.replacement)
    return first


def _lines_behind_guards(grammar: Grammar, root: "SgNode", lines: Collection[int]) -> Iterator[int]:
    """Yield the lines of each guard whose condition is on these lines, since its dropped return is what tests that."""
    for branch in all_of(root, grammar.branches):
        if _is_a_guard(branch) and (condition := _condition_of(branch)) and _reaches(condition, lines):
            yield from _lines_of(_body_of(branch) or branch)


def _lines_of(node: "SgNode") -> range:
    return range(node.range().start.line + 1, node.range().end.line + 2)


def _reaches(node: "SgNode", lines: Collection[int]) -> bool:
    return any(line in lines for line in _lines_of(node))


def _is_spared(grammar: Grammar, node: "SgNode") -> bool:
    return any(
        grammar.is_spared(each)
        or is_comment(each)
        or each.kind() in grammar.imports
        or _UNTESTED_KIND.search(each.kind())
        or (each.kind() in grammar.calls and _UNTESTED_CALL.match(each.text()))
        for each in (node, *node.ancestors())
    )


def _swapped_operator(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    operator = next((child for child in node.children() if not child.is_named()), None)
    if not operator or _is_in_a_message(grammar, node):
        return
    old = operator.text()
    # The opposite of a whole condition is a mutant already.
    new = (_BOUNDARY if old in _OPPOSITE and _is_a_condition(grammar, node) else _SWAPS).get(old)
    joins_text = old in ("+", "+=", "%", "*") and any("string" in child.kind() for child in node.children())
    if new and not joins_text:
        yield _replacing(operator, new, f"{_quoted(node)} with `{new}` for `{old}`")


def _negated_condition(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    # Negated, a guard would fail even `assert result is not None`. Its dropped return tests it instead.
    if (condition := _condition_of(node)) and not _is_a_guard(node):
        negated = grammar.negated.replace("{}", condition.text())
        yield _replacing(condition, negated, f"the condition {_quoted(condition)} negated")


def _dropped_return(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    """Drop a return that has code after it. Without its last one, a function fails even `assert result is not None`."""
    within = takewhile(lambda each: each.kind() not in grammar.functions, node.ancestors())
    statements = (each for each in within if _parent_kind(each) in grammar.blocks)
    if any(map(_has_code_after, statements)):
        yield _dropping(grammar, node, is_an_exit=True)


def _dropped_raise(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    yield _dropping(grammar, node, is_an_exit=True)


def _dropped_call(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    """Drop a call whose result is not used. In some languages that is how an error is raised."""
    statement, raises = _statement_of(node), bool(_ERROR_CALL.match(node.text()))
    is_in_a_function = any(each.kind() in grammar.functions for each in node.ancestors())
    is_a_statement = statement is not node or (_parent_kind(node) in grammar.blocks and _has_code_after(node))
    if is_in_a_function and (is_a_statement or (raises and node.text().startswith("raise"))):
        yield _dropping(grammar, node, is_an_exit=raises)


def _other_number(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    if found := re.fullmatch(r"(0|[1-9]\d{0,8})(\.\d+)?", node.text()):
        yield from _other_value(grammar, node, f"{int(found[1]) + 1}{found[2] or ''}")


def _other_truth(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    if new := _TRUTH.get(node.text()):
        yield from _other_value(grammar, node, new)


def _other_text(grammar: Grammar, node: "SgNode") -> Iterator[Mutant]:
    if not any("subscript" in each.kind() for each in node.ancestors()[:2]):  # A wrong key would only crash.
        yield from _other_value(grammar, node, f"X{node.text()}")


def _other_value(grammar: Grammar, node: "SgNode", new: str) -> Iterator[Mutant]:
    if not _is_in_a_message(grammar, node):
        yield _replacing(node, new, f"{_quoted(node)} changed to `{one_line(new, 60)}`", is_in_logic=False)


def _is_in_a_message(grammar: Grammar, node: "SgNode") -> bool:
    """Say whether a node only words an error, which tests seldom pin."""
    within = takewhile(lambda each: each.kind() not in grammar.blocks, node.ancestors())
    return any(
        each.kind() in grammar.raises or (each.kind() in grammar.calls and _ERROR_CALL.match(each.text()))
        for each in within
    )


def _condition_of(branch: "SgNode") -> "SgNode | None":
    """Return a branch's condition without its brackets, or None if it binds a name, as Rust's `if let` does."""
    condition = branch.field("condition")
    if not condition and "if" in (words := [child.kind() for child in branch.children()]):
        condition = branch.children()[words.index("if") + 1]
    if condition and condition.kind() in ("parenthesized_expression", "condition_clause"):
        condition = [child for child in condition.children() if child.is_named() and not is_comment(child)][-1]
    return None if not condition or condition.kind().startswith("let_") else condition


def _body_of(branch: "SgNode") -> "SgNode | None":
    return branch.field("consequence") or branch.field("body")


def _is_a_guard(branch: "SgNode") -> bool:
    """Say whether a branch only leaves its function early, and returns nothing."""
    body = _body_of(branch)
    return bool(body and _RETURNS_NOTHING.fullmatch(body.text()) and _has_code_after(_statement_of(branch)))


def _is_a_condition(grammar: Grammar, node: "SgNode") -> bool:
    conditions = (_condition_of(each) for each in node.ancestors()[:2] if each.kind() in grammar.branches)
    return any(each and each.range() == node.range() for each in conditions)


def _statement_of(node: "SgNode") -> "SgNode":
    return node.ancestors()[0] if _parent_kind(node) == "expression_statement" else node


def _has_code_after(node: "SgNode") -> bool:
    return any(later.is_named() and not is_comment(later) for later in node.next_all())


def _parent_kind(node: "SgNode") -> str:
    return parent.kind() if (parent := node.parent()) else ""


def _dropping(grammar: Grammar, node: "SgNode", is_an_exit: bool) -> Mutant:
    statement = _statement_of(node)
    dropped = grammar.dropped.replace("{}", statement.text())
    mutant = _replacing(statement, dropped, f"{_quoted(node)} dropped", is_in_logic=is_an_exit)
    return replace(mutant, drops_an_exit=is_an_exit)


def _replacing(node: "SgNode", replacement: str, fault: str, is_in_logic: bool = True) -> Mutant:
    start, end = node.range().start, node.range().end
    return Mutant(start.line + 1, start.index, end.index, replacement, fault, is_in_logic)


def _quoted(node: "SgNode") -> str:
    return f"`{one_line(node.text(), 60)}`"
