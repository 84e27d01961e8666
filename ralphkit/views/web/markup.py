"""Turns a spec, a diff or a message of the runner into HTML. Each function escapes all that it is given."""

import re
from collections.abc import Iterator
from itertools import groupby

import mistune
from markupsafe import Markup, escape

from ralphkit.keys import redact
from ralphkit.text import one_line, printable
from ralphkit.views.diff import diff_parts


class _Renderer(mistune.HTMLRenderer):
    """Renders images as links, since a page loads nothing from elsewhere.

    A relative link becomes plain text, since it would lead nowhere from a page.
    """

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if not url.lower().startswith(("http://", "https://")):
            return text
        return f'<a href="{escape(url)}" rel="noreferrer" target="_blank">{text}</a>'

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self.link(f"[image: {text}]", url)


_MARKDOWN = mistune.create_markdown(renderer=_Renderer(escape=True), plugins=["table", "strikethrough", "task_lists"])


def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN(printable(text)))


def message(text: str) -> Markup:
    """Render a message on one line, with what is between backticks as code."""
    pieces = re.split(r"`([^`]+)`", one_line(text))
    return Markup("").join(Markup("<code>{}</code>").format(it) if n % 2 else it for n, it in enumerate(pieces))


def diff(text: str) -> Markup:
    def runs() -> Iterator[Markup]:
        for kind, parts in groupby(diff_parts(redact(text)), lambda part: part[0]):
            yield Markup('<span class="{}">{}</span>').format(kind, "\n".join(line for _, line in parts))

    return Markup("").join(runs())
