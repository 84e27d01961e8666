"""Builds a JSON Schema for ralphkit.yaml, including its shorthands, from the classes that define its keys."""

import ast
from inspect import getsource
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import inspect

from ralphkit.events import EVENT_NAMES
from ralphkit.project.settings.keys import Gate, Service, Settings
from ralphkit.project.settings.mcp import McpServer
from ralphkit.project.settings.sandbox import SandboxSettings
from ralphkit.project.settings.values import Audit, Duration
from ralphkit.text import duration

Schema = dict[str, Any]
# These structs may be written as a single value, which then sets this key.
_SHORTHAND_KEYS = {Gate: "run", Service: "run", McpServer: "run", SandboxSettings: "kind"}


def settings_schema() -> Schema:
    schema = _schema_of(inspect.type_info(Settings))
    schema["properties"]["hooks"]["propertyNames"] = {"enum": list(EVENT_NAMES)}
    by_agent = schema["properties"]["agent_args"]
    schema["properties"]["agent_args"] = {
        "description": by_agent.pop("description"),
        "anyOf": [by_agent, by_agent["additionalProperties"]],
    }
    for name, key in schema["properties"].items():  # A key may be left empty.
        about = {word: key.pop(word) for word in ("description", "default") if word in key}
        schema["properties"][name] = {**about, "anyOf": [key, {"type": "null"}]}
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "ralphkit.yaml", **schema}


def _schema_of(kind: inspect.Type) -> Schema:
    match kind:
        case inspect.StructType():
            return _schema_of_struct(kind)
        case inspect.UnionType(types=kinds):
            return {"anyOf": list(map(_schema_of, kinds))}
        case inspect.VarTupleType(item_type=inner):
            one = _schema_of(inner)
            return {"anyOf": [{"type": "array", "items": one}, one["anyOf"][1] if "anyOf" in one else one]}
        case inspect.DictType(value_type=inner):
            return {"type": "object", "additionalProperties": _schema_of(inner)}
        case inspect.CustomType(cls=cls):
            return {
                "type": ["string", "integer"] if cls is Audit else "string",
                "pattern": f"^(?:{vars(cls)['FORM']})$",
            }
        case inspect.LiteralType(values=values):
            return {"enum": list(values)}
        case inspect.IntType() | inspect.FloatType():
            bounds = {"minimum": kind.ge, "exclusiveMinimum": kind.gt, "maximum": kind.le}
            name = "integer" if isinstance(kind, inspect.IntType) else "number"
            return {"type": name, **{word: value for word, value in bounds.items() if value is not None}}
        case inspect.StrType():  # `true` is also a command, and 4.1 a model.
            return {"type": ["string", "number", "boolean"]}
    return {"type": "null" if isinstance(kind, inspect.NoneType) else "boolean"}


def _schema_of_struct(kind: inspect.StructType) -> Schema:
    texts = _descriptions(kind.cls)
    keys = {
        field.name: {"description": texts[field.name], **_default(field), **_schema_of(field.type)}
        for field in kind.fields
    }
    required = [field.name for field in kind.fields if field.required]
    schema = {"type": "object", "properties": keys, "required": required, "additionalProperties": False}
    short = next((_schema_of(field.type) for field in kind.fields if field.name == _SHORTHAND_KEYS.get(kind.cls)), None)
    return {"anyOf": [schema, short]} if short else schema


def _default(field: inspect.Field) -> Schema:
    value = field.default
    if value in (msgspec.NODEFAULT, None, "", ()) or isinstance(value, msgspec.Struct):
        return {}
    if isinstance(value, Duration):
        return {"default": duration(value)}
    return {"default": list(value) if isinstance(value, tuple) else value}


def _descriptions(keys: type) -> dict[str, str]:
    """Return the docstring under each attribute of a class. They come from the source, as Python discards them."""
    [definition] = (node for node in ast.parse(getsource(keys)).body if isinstance(node, ast.ClassDef))
    return {
        ast.unparse(key.target): " ".join(ast.literal_eval(text.value).split())
        for key, text in pairwise(definition.body)
        if isinstance(key, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
