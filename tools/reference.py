"""Writes docs/reference.md from the code: python tools/reference.py. A test fails while it is out of date."""

import json
import re
from inspect import cleandoc
from pathlib import Path

import click

from ralphkit.cli import main
from ralphkit.project.settings.schema import settings_schema

PAGE = Path(__file__).parents[1] / "docs/reference.md"


def page():
    lines = ["# Reference", "", "`make docs` writes this page from the code.", "", "## Settings", ""]
    lines += ["The keys of [`ralphkit.yaml`](settings.md).", "", "| Key | Default | Meaning |", "|---|---|---|"]
    lines += [*keys(settings_schema(), ""), "", "## Commands", "", "They work from any folder of the project."]
    return "\n".join([*lines, *commands(click.Context(main, info_name="ralphkit", **main.context_settings))]) + "\n"


def keys(schema, prefix):
    for name, key in schema.get("properties", {}).items():
        values = key.get("default", [])
        default = " ".join(
            f"`{json.dumps(each).strip(chr(34))}`" for each in (values if isinstance(values, list) else [values])
        )
        choices = ", ".join(f"`{each}`" for each in choices_of(key) if name != "sandbox")
        yield f"| `{prefix}{name}` | {default} | {f'One of {choices}. ' if choices else ''}{key['description']} |"
        yield from keys(key, f"{prefix}{name}.")
    for inner in (*schema.get("anyOf", ()), schema.get("items", {})):
        yield from keys(inner, prefix) if inner else ()
    if inner := schema.get("additionalProperties"):
        yield from keys(inner, f"{prefix}NAME.")


def choices_of(key):
    return [*key.get("enum", ()), *(each for inner in key.get("anyOf", ()) for each in choices_of(inner))]


def commands(parent):
    for name in parent.command.list_commands(parent):
        context = click.Context(command := parent.command.get_command(parent, name), parent, name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)]).replace(" [OPTIONS]", "")
        yield from ("", f"### {context.command_path.removeprefix('ralphkit ')}", "", f"`{usage}`", "")
        yield cleandoc(command.help).replace("<promise>COMPLETE</promise>", "`<promise>COMPLETE</promise>`")
        if flags := [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]:
            yield from ("", "| Flag | Does |", "|---|---|")
            yield from (
                "| `{}` | {} |".format(*(re.sub(r"  \[.*x[<>].*\]$", "", cell).replace("|", "\\|") for cell in flag))
                for flag in flags
            )
        yield from commands(context) if isinstance(command, click.Group) else ()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
