"""Builds the prompt of a session of `ralphkit loop`."""

from ralphkit.project.project import Project
from ralphkit.prompts.item_brief import sign_part
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.prompts.promise import loop_promise
from ralphkit.system.packaged import render_packaged
from ralphkit.text import BYTES_PER_TOKEN

# These rank the parts of the prompt. If it is too long, the lowest shrinks first.
_NESTED_SIGNS, _PROGRESS, _ROOT_SIGNS = 0, 100, 200


def loop_prompt(project: Project, task: str, progress: tuple[str, str], feedback: str, is_built_in: bool) -> Prompt:
    """Return the prompt of one iteration. `progress` is the name and the text of the agent's file of notes."""
    name, notes = progress
    promise = loop_promise(project.settings)
    rules = render_packaged(
        "briefs/loop.md", settings=project.settings, progress=name, promise=promise, subfolder=project.subfolder
    )
    # A built-in agent is shown a nested sign when it comes to the folder.
    signs = (sign for sign in project.signs if not (is_built_in and sign.depth))
    latest = _end_of(notes.strip(), project.settings.limits.progress * BYTES_PER_TOKEN)
    heading = f"# {name}" if latest == notes.strip() else f"# The end of {name}"
    parts = [
        Part("prompt", task, stable=True),
        Part("runner's rules", rules, stable=True),
        *(sign_part(sign, _NESTED_SIGNS if sign.depth else _ROOT_SIGNS) for sign in signs),
        Part("progress", latest and f"{heading}\n\n<progress>\n{latest}\n</progress>", _PROGRESS, source=name),
        Part("feedback", feedback and f"# After the last session\n\n{feedback}"),
    ]
    return fit(parts, project.settings.limits.prompt)


def _end_of(text: str, size: int) -> str:
    """Return at most the last `size` bytes of the text, from the start of a line if possible."""
    data = text.encode(errors="replace")
    end = data[-size:].decode(errors="ignore")
    return text if len(data) <= size else end.partition("\n")[2] or end
