"""Loads each mode's instructions from PROMPT_plan.md or PROMPT_build.md, and renders them as sandboxed Jinja."""

import hashlib
import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import TemplateSyntaxError

from ralphkit.errors import InputError
from ralphkit.system.packaged import compile_template, packaged
from ralphkit.system.project_files import ProjectFiles

PLAN_PROMPT = "PROMPT_plan.md"
BUILD_PROMPT = "PROMPT_build.md"
# The prompt files of the classic loop and of other runners. They are never templates.
CLASSIC_PROMPTS = ("PROMPT.md", ".ralph/PROMPT.md")
# These are the digests of each text that `init` has ever written into these files, with today's last.
EDITIONS = {
    PLAN_PROMPT: ("63de44817237", "0a90390a82ea", "1d551435b661", "1841b771d40b", "83cd5198ca1f"),
    BUILD_PROMPT: ("c07b684a6b6d", "b7640afcdb16"),
}

_CODE = re.compile(r"^ *(```|~~~).*?^ *\1|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_OUR_VARIABLE = re.compile(r"(?<!\$)\{\{-?\s*(plan|specs|gates|item\.(id|title))\s*(-?\}\}|\|)")
_JINJA_TAG = re.compile(
    r"(?<![$=])\{\{-?\s*[a-z_][\w.]*\s*(-?\}\}|[|(\[]|$)|\{%-?\s*(if|for|set|raw|end\w+)\b", re.MULTILINE
)


@dataclass(frozen=True)
class PromptFile:
    name: str
    source: str

    @classmethod
    def load(cls, files: ProjectFiles, name: str, others: Sequence[str] = ()) -> "PromptFile":
        """Read the first of `name` and `others` that the project has, or else ralphkit's own version of `name`."""
        found = files.first_file([name, *others])
        return cls(found, files.read_text(found)) if found else cls(name, packaged(name))

    @property
    def digest(self) -> str:
        """Return a short hash of the words, which is the same however an editor has saved them."""
        return hashlib.sha256(" ".join(self.source.split()).encode()).hexdigest()[:12]

    @property
    def is_outdated(self) -> bool:
        """Say whether an earlier ralphkit wrote this file, and nobody has edited it since."""
        return any(self.digest in editions[:-1] for editions in EDITIONS.values())

    @property
    def is_template(self) -> bool:
        """Say whether the file is a Jinja template.

        Braces alone do not show that: plain text has them too, as in `{{FEATURE}}`, `${{ secrets.KEY }}` and code
        examples.
        """
        has_tags = _OUR_VARIABLE.search(self.source) or _JINJA_TAG.search(_CODE.sub("", self.source))
        return bool(has_tags) and not self.name.lower().endswith("prompt.md")

    def render(self, **variables: object) -> str:
        if not self.is_template:
            return self.source
        literal = "Put literal braces between {% raw %} and {% endraw %}."
        try:
            return compile_template(self.source).render(variables)
        except TemplateSyntaxError as error:
            problem = f"template error: {(error.message or '').rstrip('.')}. Correct the tag. {literal}"
            raise InputError(self.name, error.lineno, problem) from None
        except Exception as error:  # A template's expressions can raise anything.
            frames = traceback.extract_tb(error.__traceback__)
            line = next((frame.lineno for frame in reversed(frames) if frame.filename == "<template>"), None)
            problem = f"template error: {str(error).rstrip('.')}. The variables are {', '.join(variables)}. {literal}"
            raise InputError(self.name, line, problem) from None
