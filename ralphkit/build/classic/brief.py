"""What a session of the classic loop is told."""

from ralphkit.project.project import Project
from ralphkit.prompts.item_brief import sign_part
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.system.packaged import render_packaged
from ralphkit.text import BYTES_PER_TOKEN, last_line

_STRAY_SIGNS, _PROGRESS, _SIGNS = 0, 100, 200


def promise_in(project: Project) -> str:
    word = project.settings.promise.strip()
    return word if word.startswith("<") else f"<promise>{word}</promise>"


def has_promised(project: Project, message: str) -> bool:
    """A promise of the user's own counts without its tags too, as their prompt may ask for it so."""
    word = project.settings.promise.strip()
    return last_line(message).strip("*") in (promise_in(project), *([word] if word != "COMPLETE" else []))


def loop_prompt(project: Project, task: str, progress: tuple[str, str], feedback: str, all_signs: bool) -> Prompt:
    """`progress` is that file's name and text."""
    name, notes = progress
    rules = render_packaged("briefs/loop.md", settings=project.settings, progress=name, promise=promise_in(project))
    signs = (sign for sign in project.signs if all_signs or not sign.depth)
    latest = _end_of(notes.strip(), project.settings.limits.progress * BYTES_PER_TOKEN)
    heading = f"# {name}" if latest == notes.strip() else f"# The end of {name}"
    parts = [
        Part("prompt", task, stable=True),
        Part("runner's rules", rules, stable=True),
        *(sign_part(sign, _STRAY_SIGNS if sign.depth else _SIGNS) for sign in signs),
        Part("progress", latest and f"{heading}\n\n<progress>\n{latest}\n</progress>", _PROGRESS, source=name),
        Part("feedback", feedback and f"# After the last session\n\n{feedback}"),
    ]
    return fit(parts, project.settings.limits.prompt)


def _end_of(text: str, size: int) -> str:
    data = text.encode(errors="replace")
    end = data[-size:].decode(errors="ignore")
    return text if len(data) <= size else end.partition("\n")[2] or end
