"""Builds the prompt for a session of `doctor --fix`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ralphkit.commands.doctor.findings import Check
from ralphkit.project.project import Project
from ralphkit.project.settings.loading import SETTINGS_FILE
from ralphkit.project.settings.schema import Schema, settings_schema
from ralphkit.prompts.item_brief import sign_part
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.system.packaged import render_packaged
from ralphkit.text import fenced

# The other keys choose the agent, what it may spend and what it may change, and so mend no check.
_KEYS = ("setup", "copy", "fix", "gates", "services", "commit", "limits.gate", "sandbox.env", "sandbox.read")
_SIGNS_RANK, _EARLIER_TRIES_RANK = 100, 200


@dataclass(frozen=True)
class Try:
    """Holds what an earlier session said, and either its accepted edit or why that was refused."""

    said: str
    diff: str = ""
    refusal: str = ""


def mending_prompt(project: Project, settings_text: str, checks: Sequence[Check], earlier: Sequence[Try]) -> Prompt:
    keys = {key: text for key, text in _described(settings_schema()) if key in _KEYS or key.split(".")[0] in _KEYS}
    found = "\n".join(f"[{check.state}] {check.name}: {check.detail}" for check in checks)
    parts = [
        Part("instructions", render_packaged("briefs/doctor.md", keys=keys), stable=True),
        *(sign_part(sign, _SIGNS_RANK) for sign in project.signs if not sign.depth),
        *(Part(f"try {n}", _told(each), _EARLIER_TRIES_RANK + n) for n, each in enumerate(earlier, 1)),
        Part("settings", f"# {SETTINGS_FILE} as it is now\n\n{fenced(settings_text)}"),
        Part("checks", f"# What the checks find with it\n\n{fenced(found)}"),
    ]
    return fit(parts, project.settings.limits.prompt)


def _told(earlier: Try) -> str:
    outcome = "was refused, and has been undone" if earlier.refusal else "was accepted, and was not enough"
    said = f"\n\nIt said:\n\n{fenced(earlier.said)}" if earlier.said else ""
    return f"# An earlier session\n\nIts edit {outcome}:\n\n{fenced(earlier.refusal or earlier.diff)}{said}"


def _described(schema: Schema, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the dotted name and the description of each key in a schema."""
    for name, key in schema.get("properties", {}).items():
        yield prefix + name, key["description"]
        yield from _described(key, f"{prefix}{name}.")
    inner = [*schema.get("anyOf", ())[:1], schema.get("items"), schema.get("additionalProperties")]
    yield from (pair for each in inner if each for pair in _described(each, prefix))
