"""Reads a YAML mapping into typed values, with errors that name the line and the remedy."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect

from ralphkit.errors import InputError, suggest

T = TypeVar("T")
_PLAIN_TYPES = {
    "`object`": "keys and values",
    "`array`": "a list",
    "`str`": "text",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`null`": "nothing",
}
# Text that is copied from a web page can have no-break spaces in its indents and after its keys.
_NO_BREAK_SPACE = re.compile(r"^[- ]*(?:\w+:)?\xa0", re.MULTILINE)


class _Loader(yaml.SafeLoader):
    """Leaves each scalar as text for the target type to judge: `true` is also a command, and 1.10 an id."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def load_typed(name: str, text: str, kind: type[T], expand: Callable[[dict[str, Any]], object] = dict) -> T:
    """Parse the text of the file `name` into a `kind`. `expand` may spell out shorthands before types are checked."""
    if found := _NO_BREAK_SPACE.search(text):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(name, line, "YAML does not take a no-break space for a space. Type the spaces anew.")
    try:
        node = yaml.compose(text, _Loader)
        data = yaml.load(text, _Loader) or {}
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(name, error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(name, line, "a control character is not valid YAML. Save the file as UTF-8 text.") from None
    except RecursionError:
        raise InputError(name, None, "its lists or keys are nested too deeply. Look for unclosed brackets.") from None
    except ValueError as error:
        raise InputError(name, None, f"a value does not fit its `!!` tag: {error}. Remove the tag.") from None
    lines: dict[str, int] = {}
    for path, line in _key_lines(node, "$") if node else ():
        if path in lines:
            raise InputError(name, line, f"`{path[2:]}` is also set on line {lines[path]}. Keep one of the two.")
        lines[path] = line
    if not isinstance(data, dict):
        raise InputError(name, 1, "this is not a set of keys. Write one `key: value` on each line.")
    given: Any = {key: value for key, value in data.items() if value is not None}
    try:
        return _convert(given := expand(given), kind)
    except msgspec.ValidationError as error:
        raise _value_error(name, str(error), _place_of(str(error), given, kind), lines, kind) from None


def line_of(text: str, key: str) -> int | None:
    """Return the line, counted from 1, of a dotted key such as `limits.cost`, or None if the text does not set it."""
    node = yaml.compose(text, _Loader)
    return dict(_key_lines(node, "$")).get(f"$.{key}") if node else None


def _convert(data: object, kind: type[T]) -> T:
    return msgspec.convert(data, kind, strict=False, dec_hook=lambda type_, value: type_(value))


def _place_of(message: str, data: Any, kind: type) -> str:
    """Return the path of the value that an error is about. msgspec names no entry of a table, so each is tried."""
    path = message.partition(" - at ")[2].rpartition(" in ")[2].strip("`") or "$"
    if found := re.match(r"\$\.(\w+)\[\.\.\.]", path):
        for entry, value in data[found[1]].items():
            try:
                _convert({**data, found[1]: {entry: value}}, kind)
            except msgspec.ValidationError as error:
                if str(error) == message:
                    return path.replace("[...]", f".{entry}", 1).partition("[...]")[0]
    return path.partition("[...]")[0]


def _syntax_error(name: str, error: yaml.MarkedYAMLError) -> InputError:
    # An unclosed quote or bracket is noticed far below the place where it opened.
    unclosed = re.search("quoted|flow|simple key", error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark
    remedy = "Indent with spaces, close every quote and bracket, and quote a value that holds `: ` or starts with `*`."
    return InputError(name, mark.line + 1 if mark else None, f"this is not valid YAML: {error.problem}. {remedy}")


def _value_error(name: str, message: str, path: str, lines: dict[str, int], kind: type) -> InputError:
    problem, _, where = message.partition(" - at ")
    if unknown := re.match(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key, known = unknown[1], list(_fields(_type_at(inspect.type_info(kind), where)))
        remedy = suggest(key, known, f"The keys here are {', '.join(known)}.")
        if " " in key:
            remedy = "If this is a command that holds `: `, put it in quotes."
        return InputError(name, lines.get(f"{path}.{key}", lines.get(path)), f"unknown key `{key}`. {remedy}")
    if problem.startswith("Invalid enum value"):
        info = _type_at(inspect.type_info(kind), where)
        choices = [value for each in getattr(info, "types", [info]) for value in getattr(each, "values", ())]
        problem = f"{problem.removeprefix('Invalid enum value ')} is none of {', '.join(choices)}"
    problem = re.sub(r" \| null", "", problem).replace("Object missing required field", "it needs the key")
    problem = re.sub(r"`(\w+(?: \| \w+)*)`", _in_plain_words, problem)
    line = lines.get(path) or lines.get(path.rpartition("[")[0]) or lines.get(path.rpartition(".")[0])
    return InputError(name, line, f"correct `{path[2:]}`: {problem[0].lower()}{problem[1:]}.")


def _in_plain_words(types: re.Match[str]) -> str:
    return " or ".join(_PLAIN_TYPES.get(f"`{each}`", f"`{each}`") for each in types[1].split(" | "))


def _key_lines(node: yaml.Node, path: str) -> Iterator[tuple[str, int]]:
    """Yield the path, as in `$.gates[0].run`, and the line of every key and list entry below a node."""
    if isinstance(node, yaml.MappingNode):
        children = [(f"{path}.{key.value}", key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(f"{path}[{n}]", value, value) for n, value in enumerate(node.value)]
    else:
        return
    for child_path, marked, child in children:
        yield child_path, marked.start_mark.line + 1
        if child.start_mark.index > node.start_mark.index:  # An alias points back, perhaps at its own parent.
            yield from _key_lines(child, child_path)


def _type_at(info: inspect.Type, path: str) -> inspect.Type:
    for key in re.findall(r"\.(\w+)", path):
        info = _fields(info)[key]
    return info


def _fields(info: inspect.Type) -> dict[str, inspect.Type]:
    match info:
        case inspect.StructType(fields=fields):
            return {field.encode_name: field.type for field in fields}
        case inspect.VarTupleType(item_type=inner) | inspect.DictType(value_type=inner):
            return _fields(inner)
        case inspect.UnionType(types=kinds):
            return {name: field for kind in kinds for name, field in _fields(kind).items()}
    return {}
