"""Rewrites source code so that it still compiles, but each of its functions fails as soon as it is called.

Changing operators or conditions instead could make a loop endless, or turn off the check before a deletion.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from posixpath import splitext

from ast_grep_py import SgNode

from ralphkit.languages.rust.inline_tests import is_for_tests
from ralphkit.languages.syntax.grammar import all_of, is_comment, syntax_tree

_WORDS = '"broken by ralphkit doctor"'
# Each is a place in the text, and what is put in there.
_Insertions = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Recipe:
    """Says how the functions of one language are made to fail."""

    # This is its name in ast-grep.
    language: str
    # These kinds of node are functions, and have a `body`.
    functions: tuple[str, ...]
    # This gets a function's body, and the statement that fails.
    insert: Callable[[SgNode, str], _Insertions]
    # A compiler would refuse the code after a bare `throw` as unreachable, so most have a condition.
    statement: str
    is_spared: Callable[[SgNode], bool] = lambda _: False


def _around(body: SgNode, statement: str) -> _Insertions:
    """Put the body into a new block after the statement, since old C allows no declaration after one."""
    yield body.range().start.index, f"{{ {statement} "
    yield body.range().end.index, " }"


def _after_brace(body: SgNode, statement: str) -> _Insertions:
    if body.text().startswith("{"):
        yield body.range().start.index + 1, f" {statement}"


def _in_javascript(body: SgNode, statement: str) -> _Insertions:
    if body.kind() == "statement_block":
        yield from _after_brace(body, statement)
    else:
        yield body.range().start.index, f"{{ {statement} return ("
        yield body.range().end.index, "); }"


def _in_python(body: SgNode, statement: str) -> _Insertions:
    """Insert the statement after the docstring, which may hold tests. A function with nothing else is left alone."""
    code = (it for it in body.children() if it.is_named() and not is_comment(it))
    if first := next(code, None):
        function, start = body.ancestors()[0], first.range().start.index
        before = function.text()[: start - function.range().start.index].rpartition("\n")[2]
        yield start, f"{statement}\n{before}" if before.isspace() else f"{statement}; "


def _in_ruby(body: SgNode, statement: str) -> _Insertions:
    if body.kind() == "body_statement":
        yield body.range().start.index, f"{statement}; "


def _head_of(function: SgNode) -> str:
    return " ".join(each.text() for each in function.children()[:-1])


def _is_rust_test_or_const(function: SgNode) -> bool:
    """Say whether a function is part of the tests in its file, or may be run by the compiler."""
    is_const = re.match(r"[^<(]*(\([^)]*\))?[^<(]*\bconst\b[^<(]*\bfn\b", _head_of(function))
    return bool(is_const) or any(map(is_for_tests, (function, *function.ancestors())))


def _is_no_plain_c_function(function: SgNode) -> bool:
    """Say whether the compiler may run a function, or a macro has made something else look like one."""
    body, declarator = function.field("body"), function.field("declarator")
    is_block = body and body.kind() == "compound_statement" and not body.find(kind="ERROR")
    is_function = declarator and "(" in declarator.text()
    return not (is_block and is_function) or bool(re.search(r"\bconste(xpr|val)\b", _head_of(function), re.IGNORECASE))


def _is_constructor(function: SgNode) -> bool:
    """Say whether this is a constructor, which TypeScript may want to start with `super()`."""
    return bool((name := function.field("name")) and name.text() == "constructor")


def _javascript(name: str) -> _Recipe:
    functions = ("function_declaration", "function_expression", "arrow_function", "method_definition")
    return _Recipe(name, functions, _in_javascript, f"if (Math.PI) throw new Error({_WORDS});", _is_constructor)


def _c(name: str) -> _Recipe:
    return _Recipe(name, ("function_definition",), _around, "if (1) { __builtin_trap(); }", _is_no_plain_c_function)


_GO_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_RUST_STATEMENT = f"if true {{ panic!({_WORDS}); }}"
_RECIPES = {
    ".py": _Recipe("python", ("function_definition",), _in_python, f"raise RuntimeError({_WORDS})"),
    **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs"), _javascript("javascript")),
    ".ts": _javascript("typescript"),
    ".tsx": _javascript("tsx"),
    ".go": _Recipe("go", _GO_FUNCTIONS, _after_brace, f"if true {{ panic({_WORDS}) }};"),
    ".rs": _Recipe("rust", ("function_item",), _after_brace, _RUST_STATEMENT, _is_rust_test_or_const),
    ".c": _c("c"),
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".h", ".hpp"), _c("cpp")),
    ".java": _Recipe("java", ("method_declaration",), _after_brace, f"if (true) throw new Error({_WORDS});"),
    ".rb": _Recipe("ruby", ("method", "singleton_method"), _in_ruby, f"raise {_WORDS} if self"),
    ".sh": _Recipe("bash", ("function_definition",), _after_brace, f"echo {_WORDS} >&2; exit 1;"),
}


def has_grammar(path: str) -> bool:
    return splitext(path)[1].lower() in _RECIPES


def with_failing_functions(path: str, text: str) -> str:
    """Return the text of a source file with its functions failing. The tests inside it stay as they are."""
    recipe = _RECIPES[splitext(path)[1].lower()]
    functions = all_of(syntax_tree(recipe.language, text), recipe.functions)
    bodies = filter(None, (function.field("body") for function in functions if not recipe.is_spared(function)))
    insertions = sorted(each for body in bodies for each in recipe.insert(body, recipe.statement))
    cuts = [(0, ""), *insertions, (len(text), "")]
    return "".join(added + text[start:end] for (start, added), (end, _) in pairwise(cuts))
