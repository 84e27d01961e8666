"""Defines the tools of the built-in agents. Each error message tells the model what to do next."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ralphkit.sandbox.shell import Shell
from ralphkit.system.files import open_through_no_link
from ralphkit.system.process.runner import Finished
from ralphkit.system.user_files import line_end_of
from ralphkit.text import clip

MOST_CHARACTERS = 30_000


class ToolError(Exception):
    """Reports a failed tool call. The model gets the message as the tool's answer."""


@dataclass(frozen=True)
class ToolContext:
    """Holds the shell that tools work in, and how long a command may run there."""

    shell: Shell
    seconds: float

    def locate(self, path: str) -> Path:
        """Resolve a path, and raise ToolError if it leads out of the workspace."""
        workspace = self.shell.policy.workspace
        target = Path(os.path.realpath(workspace / path))
        if not target.is_relative_to(workspace):
            raise ToolError(f"{path} is outside the workspace. Give a path from the project's root.")
        return target

    def opener(self, target: str | Path, flags: int) -> int:
        """Open a path that `locate` has returned. A service runs the agent's code, and may have made it a link."""
        return open_through_no_link(self.shell.policy.workspace, Path(target), flags)

    def write(self, target: Path, content: bytes) -> None:
        with open(target, "wb", opener=self.opener) as file:
            file.write(content)

    def run(self, command: str) -> Finished:
        return self.shell.run(command, timeout=self.seconds)


class Bash(msgspec.Struct, forbid_unknown_fields=True):
    """Run a shell command at the project's root. Each call is a new shell with no input, and whatever it
    leaves running is ended."""

    command: str

    def run(self, place: ToolContext) -> str:
        finished = place.run(self.command)
        output = clip(finished.output, MOST_CHARACTERS)
        if not finished.passed:
            raise ToolError(f"{output}\n[The command {finished.verdict}.]".lstrip())
        return output


class Read(msgspec.Struct, forbid_unknown_fields=True):
    """Read a text file, or list a folder."""

    path: str
    line: Annotated[int, Meta(description="The line to start at, for a long file.")] = 1

    def run(self, place: ToolContext) -> str:
        target = place.locate(self.path)
        if target.is_dir():
            folder = place.opener(target, os.O_DIRECTORY)
            try:
                names = [entry.name + "/" * entry.is_dir() for entry in os.scandir(folder) if entry.name != ".git"]
            finally:
                os.close(folder)
            return clip("\n".join(sorted(names)), MOST_CHARACTERS)
        first, text = max(self.line, 1), ""
        with open(_existing(target, self.path), encoding="utf-8", errors="replace", opener=place.opener) as lines:
            for number, line in enumerate(islice(lines, first - 1, None), first):
                if text and len(text) + len(line) > MOST_CHARACTERS:
                    return f"{text}[There is more: read on with line={number}.]"
                text += clip(line, MOST_CHARACTERS)
        return text


class Write(msgspec.Struct, forbid_unknown_fields=True):
    """Create a file and its folders, or replace all of a file."""

    path: str
    content: str

    def run(self, place: ToolContext) -> str:
        target = place.locate(self.path)
        if target.exists() and not target.is_file():
            raise ToolError(f"{self.path} is not a plain file. Choose another path.")
        place.write(target, self.content.encode())
        return f"Wrote {self.path}."


class Edit(msgspec.Struct, forbid_unknown_fields=True):
    """Replace the one place in a file that holds exactly `old` with `new`."""

    path: str
    old: str
    new: str

    def run(self, place: ToolContext) -> str:
        target = _existing(place.locate(self.path), self.path)
        with open(target, "rb", opener=place.opener) as file:
            text = file.read().decode(errors="surrogateescape")
        old, new = self.old, self.new
        if old not in text or "\n" not in old:  # `read` shows every line end as \n.
            old, new = (part.replace("\n", line_end_of(text)) for part in (old, new))
        if (count := text.count(old)) != 1:
            remedy = "Include more of the lines around it." if count else "Read the file and copy its text exactly."
            raise ToolError(f"`old` occurs {count} times in {self.path}, so nothing changed. {remedy}")
        place.write(target, text.replace(old, new).encode(errors="surrogateescape"))
        return f"Edited {self.path}."


class Search(msgspec.Struct, forbid_unknown_fields=True):
    """Find the lines that match a pattern, in the files that git does not ignore."""

    pattern: Annotated[str, Meta(description="A POSIX extended regular expression.")]
    path: Annotated[str, Meta(description="A file, a folder, or a pattern such as *.py.")] = "."

    def run(self, place: ToolContext) -> str:
        grep = ["git", "-c", "core.quotePath=false", "grep", "--untracked", "--no-color", "-InE"]
        finished = place.run(shlex.join([*grep, "-e", self.pattern, "--", self.path or "."]))
        if finished.code not in (0, 1):
            raise ToolError(finished.output)
        return clip("\n".join(line[:300] for line in finished.output.splitlines()), MOST_CHARACTERS) or "No match."


class Ask(msgspec.Struct, forbid_unknown_fields=True):
    question: Annotated[str, Meta(description="With all that is needed to answer it: your conversation is not shown.")]


class Subagent(Ask):
    """Have a helper read and search the project, and get only its answer, which spares your context. It can change
    nothing. Several calls in one turn run at the same time."""


class Oracle(Ask):
    """Ask for a second opinion on a hard design or a failure that you cannot explain. The oracle can read the
    project and change nothing. It is slow and costly, so try yourself first."""


Tool = Bash | Read | Write | Edit | Search | Ask
TOOLS: dict[str, type[Tool]] = {
    kind.__name__.lower(): kind for kind in (Bash, Read, Write, Edit, Search, Subagent, Oracle)
}
READ_ONLY = ("read", "search")


def tools_for(mode: str) -> Sequence[str]:
    """Return the names of a mode's tools. A session that only judges has `bash` too, but its changes are discarded."""
    writes = mode in ("build", "loop", "plan", "acceptance", "spec", "doctor")
    return list(TOOLS) if writes else ["bash", *READ_ONLY, "subagent"]


def definition(name: str, schema_key: str) -> dict[str, Any]:
    """Return the tool's description and the JSON Schema of its input, in the few keywords that every API takes."""
    (schema,) = msgspec.json.schema(TOOLS[name])["$defs"].values()
    properties = {
        key: {word: value for word, value in field.items() if word != "default"}
        for key, field in schema["properties"].items()
    }
    return {
        "name": name,
        "description": " ".join(schema["description"].split()),
        schema_key: {"type": "object", "properties": properties, "required": schema["required"]},
    }


def parse_call(name: str, arguments: object, offered: Sequence[str]) -> Tool:
    if name not in offered:
        raise ToolError(f"There is no tool `{name}`. Use one of: {', '.join(offered)}.")
    try:
        return msgspec.convert(arguments, TOOLS[name], strict=False)
    except msgspec.ValidationError as error:
        raise ToolError(f"{error}. `{name}` takes: {', '.join(TOOLS[name].__struct_fields__)}.") from None


def _existing(target: Path, name: str) -> Path:
    if not target.is_file():
        raise ToolError(f"There is no file {name}. Use `search`, or `read` its folder.")
    return target
