"""Describes what a program can name in the installed ralphkit, in a form that only grows while promises are kept."""

import inspect
import json
from functools import reduce
from importlib.metadata import distribution

import click

import ralphkit.agents
from ralphkit.cli import main

_MOST_ARGUMENTS = 3


def commands(context=None):
    """Returns the arguments and flags of every command and subcommand, by the words that call it."""
    context = context or click.Context(main, info_name="ralphkit", **main.context_settings)
    command, parameters = context.command, context.command.get_params(context)
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    flags = [each for each in parameters if isinstance(each, click.Option)]
    fewest = sum(each.required for each in arguments)
    most = _MOST_ARGUMENTS if any(each.nargs < 0 for each in arguments) else len(arguments)
    found = {
        context.command_path: {
            "argument_counts": list(range(fewest, most + 1)),
            "arguments": {str(place): _values_of(each) for place, each in enumerate(arguments, 1)},
            "needs_a_flag": any(each.required for each in flags),
            "flags": {name: _flag(each) for each in flags for name in each.opts if name.startswith("--")},
        }
    }
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= commands(click.Context(command.get_command(context, name), context, name))
    return found


def _flag(flag):
    repeats = {"repeats": True} if flag.multiple else {}
    return {"spellings": flag.opts, "takes_a_value": not flag.is_flag, **repeats, **_values_of(flag)}


def _values_of(parameter):
    choices = {"choices": list(parameter.type.choices)} if isinstance(parameter.type, click.Choice) else {}
    return choices | ({"default": parameter.default} if type(parameter.default) in (str, int) else {})


def settings(checkout):
    """Returns the types, default and choices of every key in `ralphkit schema`, and the events under `hooks`."""
    found = {}
    _add_setting(json.loads(checkout.run("schema").out), "", found)
    del found[""]
    return found


def _add_setting(schema, name, found):
    types = schema.get("type", [])
    key = found.setdefault(name, {})
    for word, values in {
        "types": [types] if isinstance(types, str) else types,
        "choices": schema.get("enum", []),
        "names": schema.get("propertyNames", {}).get("enum", []),
    }.items():
        if values:
            key[word] = sorted({*key.get(word, ()), *values}, key=str)
    if "default" in schema:
        key["default"] = schema["default"]
    for inner in filter(None, [*schema.get("anyOf", ()), schema.get("items")]):
        _add_setting(inner, name, found)
    for part, inner in {**schema.get("properties", {}), "*": schema.get("additionalProperties")}.items():
        if inner:
            _add_setting(inner, f"{name}.{part}".lstrip("."), found)


def agents():
    """Returns the names that `agent:` takes."""
    return sorted(distribution("ralphkit").entry_points.select(group="ralphkit.agents").names)


def public_names():
    return sorted(name for name in ralphkit.agents.__all__ if hasattr(ralphkit.agents, name))


def parameters(name):
    """Returns the parameters of a public class or method, such as `Session.run`, by their place."""
    signature = inspect.signature(reduce(getattr, name.split("."), ralphkit.agents))
    given = (each for each in signature.parameters.values() if each.name != "self")
    return [
        {"name": each.name, "kind": each.kind.name.lower(), "optional": each.default is not each.empty}
        for each in given
    ]
