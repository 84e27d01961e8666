"""Defines the value of `commit.subject`, a template that makes a commit's subject out of a title."""

import re
from os.path import commonprefix

from ralphkit.system.packaged import compile_template
from ralphkit.text import unwrapped

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
# This is how a subject starts under Conventional Commits, as in `fix(parser)!: `.
CONVENTIONAL_PREFIX = re.compile(rf"\b(?P<type>{_TYPES})(?P<scope>\([^()]*\))?(?P<breaks>!?): ", re.IGNORECASE)
_EXAMPLE = 'Write it like "feat: {{ title }}"'


class SubjectTemplate(str):
    """Holds a Jinja template with the variables `title` and `id`. The runner's own commits have an empty id."""

    FORM = r"[\s\S]*title[\s\S]*"

    def __new__(cls, text: str) -> "SubjectTemplate":
        if not isinstance(text, str):
            raise ValueError(f"it must be text. {_EXAMPLE}")
        template = super().__new__(cls, text)
        for id in ("R1", ""):
            one, other = (template._render(title, id).strip() for title in ("Add a search", "Tidy"))
            if one == other:
                raise ValueError(f"it leaves out the title. {_EXAMPLE}")
            if "\n" in one:
                raise ValueError(f"a subject is one line. {_EXAMPLE}")
        return template

    def subject(self, title: str, id: str = "") -> str:
        """Return the subject for a title. A prefix that the title has already stands in for the template's."""
        prefix = commonprefix([self._render(digit, id) for digit in "12"])  # noqa: RUF071
        own, usual = CONVENTIONAL_PREFIX.match(title), CONVENTIONAL_PREFIX.search(prefix)
        if title.startswith(prefix) and not prefix[-1:].isalnum():
            return unwrapped(self._render(title.removeprefix(prefix), id))
        if not (own and usual):
            return unwrapped(self._render(title, id))
        subject = self._render(title[own.end() :], id)
        merged = f"{own['type'].lower()}{own['scope'] or usual['scope'] or ''}{own['breaks']}: "
        return unwrapped(subject.replace(usual[0], merged, 1))

    def _render(self, title: str, id: str) -> str:
        try:
            return compile_template(str(self)).render(title=title, id=id)
        except Exception as error:  # A template's expressions can raise anything.
            problem = unwrapped(str(error)).rstrip(".")
            raise ValueError(f"the template fails: {problem}. Its variables are title and id. {_EXAMPLE}") from None
