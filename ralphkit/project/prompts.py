"""PROMPT_plan.md and PROMPT_build.md: a mode's instructions, as sandboxed Jinja."""

import traceback
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ralphkit.errors import InputError
from ralphkit.project.files import packaged, read_text

PLAN_PROMPT = "PROMPT_plan.md"
BUILD_PROMPT = "PROMPT_build.md"

_JINJA = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)


@dataclass(frozen=True)
class PromptFile:
    name: str
    source: str

    @classmethod
    def load(cls, root: Path, name: str) -> "PromptFile":
        return cls(name, read_text(root, name) if (root / name).exists() else packaged(name))

    def render(self, **variables: object) -> str:
        literal = "Put literal braces between {% raw %} and {% endraw %}."
        try:
            return _compile(self.source).render(variables)
        except TemplateSyntaxError as error:
            problem = f"template error: {(error.message or '').rstrip('.')}. Correct the tag. {literal}"
            raise InputError(self.name, error.lineno, problem) from None
        except Exception as error:  # A template's expressions can raise anything.
            frames = traceback.extract_tb(error.__traceback__)
            line = next((frame.lineno for frame in reversed(frames) if frame.filename == "<template>"), None)
            problem = f"template error: {str(error).rstrip('.')}. The variables are {', '.join(variables)}. {literal}"
            raise InputError(self.name, line, problem) from None


def render_packaged(name: str, /, **variables: object) -> str:
    return _compile(packaged(name)).render(variables)


@lru_cache
def _compile(source: str) -> Template:
    return _JINJA.from_string(source)
