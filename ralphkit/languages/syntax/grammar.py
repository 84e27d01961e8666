"""Defines `Grammar`, which names the parts of one language's syntax tree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode


@dataclass(frozen=True, kw_only=True)
class Grammar:
    """Lists the kinds of node that ralphkit looks for. The defaults suit a language that is written like C."""

    name: str
    """This is the language's name in ast-grep."""
    functions: tuple[str, ...]
    blocks: tuple[str, ...] = ("block",)
    """These nodes hold a list of statements."""
    branches: tuple[str, ...] = ("if_statement",)
    """These nodes have a `condition`. Loops are left out, since a negated one seldom ends."""
    operations: tuple[str, ...] = ("binary_expression",)
    """These nodes have an operator between two operands."""
    calls: tuple[str, ...] = ("call_expression",)
    returns: tuple[str, ...] = ("return_statement",)
    raises: tuple[str, ...] = ()
    numbers: tuple[str, ...]
    truths: tuple[str, ...] = ("true", "false")
    texts: tuple[str, ...] = ("string_content",)
    """These nodes are the text between the quotes of a string."""
    imports: tuple[str, ...] = ()
    patches: str = ""
    """This regular expression finds a line that changes a module for good, other than by a plain assignment."""

    negated: str = "!({})"
    """This negates the condition that is put in for `{}`."""
    dropped: str = "if (false) { {} }"
    """This stands in for a statement. Where it keeps the statement, no variable or import becomes unused."""
    is_spared: Callable[["SgNode"], bool] = lambda _: False
    """This says whether a node and all in it is left out of mutation, as a test inside a source file is."""

    crash: str = ""
    """A failed test's message matches this regular expression if the code has raised an error."""
    assertion: str = ""
    """The message matches this if the error is a test's own assertion."""

    def parse(self, text: str) -> "SgNode":
        return syntax_tree(self.name, text)


def syntax_tree(language: str, text: str) -> "SgNode":
    """Parse a text in the language that ast-grep knows by this name."""
    from ast_grep_py import SgRoot  # It is slow to import.

    return SgRoot(text.encode(errors="replace").decode(), language).root()


def all_of(node: "SgNode", kinds: tuple[str, ...]) -> list["SgNode"]:
    """Return the nodes of these kinds below a node."""
    return node.find_all(any=[{"kind": kind} for kind in kinds]) if kinds else []


def is_comment(node: "SgNode") -> bool:
    """Say whether a node is a comment, or a string that stands alone, as a docstring does."""
    if node.kind() == "expression_statement":
        return [child.kind() for child in node.children()] == ["string"]
    return node.kind().endswith("comment")
