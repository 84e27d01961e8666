"""Builds the prompts for the sessions that write specs."""

from collections.abc import Mapping, Sequence

from ralphkit.project.project import Project
from ralphkit.prompts.item_brief import index_part, sign_part
from ralphkit.prompts.parts import Part, Prompt, fit
from ralphkit.prompts.promise import PROMISE
from ralphkit.system.packaged import render_packaged

# In a prompt that is too long the index shrinks first, then the signs, and then the earlier turns.
_SIGNS_RANK, _EARLIER_TURNS_RANK = 100, 200


def interview_prompt(project: Project, idea: str, talk: Sequence[tuple[str, str]], draft: Sequence[str]) -> Prompt:
    """Build the prompt for an interview's next turn.

    `talk` pairs what the agent has said with what the user answered, and `draft` lists the files written so far.
    """
    turns = [f"<you>\n{said}\n</you>\n<user>\n{answer}\n</user>" for said, answer in talk]
    parts = [
        Part("idea", f"# The user's idea\n\n{idea}" + "\n\n# The conversation so far" * bool(turns)),
        *(
            Part(f"turn {n}", turn, _EARLIER_TURNS_RANK + n if n < len(turns) else None)
            for n, turn in enumerate(turns, 1)
        ),
        Part("draft", render_packaged("briefs/spec_turn.md", draft=draft, has_answers=bool(turns))),
    ]
    return _prompt(project, "briefs/spec_interview.md", parts)


def describing_prompt(project: Project, files: Mapping[str, int], part: int, parts: int) -> Prompt:
    """Build the prompt for writing specs of existing code. `files` maps each path to its size in bytes."""
    listed = "".join(f"\n- {path} ({size:,} bytes)" for path, size in files.items())
    share = f"This is part {part} of {parts}, and other sessions describe the other files.\n" if parts > 1 else ""
    return _prompt(project, "briefs/spec_from_code.md", [Part("files", f"# Your files\n\n{share}{listed}")])


def _prompt(project: Project, template: str, closing: Sequence[Part]) -> Prompt:
    variables = {"specs": project.specs, "promise": PROMISE}
    parts = [
        Part("instructions", render_packaged(template, **variables), stable=True),
        Part("form", render_packaged("briefs/spec_form.md", **variables), stable=True),
        *(sign_part(sign, _SIGNS_RANK) for sign in project.signs if not sign.depth),
        index_part(project),
        *closing,
    ]
    return fit(parts, project.settings.limits.prompt)
