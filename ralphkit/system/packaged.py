"""Reads and renders the templates that ship with ralphkit."""

from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ralphkit.system.user_files import read_text

# The wheel carries the templates inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).parent.parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
# These plug into test runners that can write no report of their own.
REPORTERS = TEMPLATES / "reporters"

if TYPE_CHECKING:
    from jinja2 import Template


@cache
def packaged(name: str) -> str:
    """Return the text of a file under `templates/`."""
    return read_text(TEMPLATES, name)


def render_packaged(name: str, /, **variables: object) -> str:
    return compile_template(packaged(name)).render(variables)


@lru_cache
def compile_template(source: str) -> "Template":
    """Compile Jinja in its sandbox, since a project's prompt files are templates too."""
    # Jinja is slow to import, and `status` never needs it.
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["uncapitalize"] = _uncapitalize
    return environment.from_string(source)


def _uncapitalize(text: str) -> str:
    """Put a first word that starts with a capital in lower case, all of it, so that `API` does not become `aPI`."""
    word, space, rest = text.partition(" ")
    return f"{word.lower()}{space}{rest}" if word[:1].isupper() else text
