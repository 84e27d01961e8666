"""Turns GitHub's Markdown into cleaned HTML, whose links, ids and images are still as they were typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.gfm import gfm_plugin

from ralphkit.project.markdown import Document, span, split_lines
from ralphkit.project.specs.specs import Section, Spec
from ralphkit.system.user_files import plain
from ralphkit.text import printable
from ralphkit.views.web.prose.tags import cleaned, closed_tags, is_left_open, with_other_tags_as_text

# This ends the last footnote, which would otherwise take in a section that starts with an indented line.
_END_OF_FOOTNOTES = "\n\n<!-- -->\n\n"
_FOOTNOTE_PARTS = {
    "footnote_ref": '<sup><a id="footnote-{number}-use-{use}" href="#footnote-{number}">[{number}]</a></sup>',
    "footnote_block_open": '<ol class="footnotes">',
    "footnote_open": '<li id="footnote-{number}" value="{number}">',
    "footnote_anchor": ' <a href="#footnote-{number}-use-{use}" title="Back to the text">↩\ufe0e</a>',
    "footnote_block_close": "</ol>",
}


@dataclass(frozen=True)
class _Definitions:
    """Holds what a file defines for all its sections, each by its label."""

    links: dict[str, Any]
    footnotes: dict[str, str]
    # Footnotes are numbered through the whole file, in the order in which they are first cited.
    numbers: dict[str, int]


@lru_cache(maxsize=4096)
def html_of_section(section: Section, spec: Spec) -> str:
    """Render a section, with the footnotes that it cites below it. Definitions may stand anywhere in `spec`."""
    text, defined = printable(section.text), _definitions_in(spec)
    footnotes = "\n".join(source for label, source in defined.footnotes.items() if f"[^{label}]" in text)
    known = {"references": dict(defined.links), "numbers": defined.numbers, "closed": closed_tags(footnotes + text)}
    return cleaned(_RENDERER.render(footnotes + _END_OF_FOOTNOTES + text, known))


@lru_cache(maxsize=1024)
def _definitions_in(spec: Spec) -> _Definitions:
    if "]:" not in spec.text:
        return _Definitions({}, {}, {})
    document = Document.parse(plain(spec.text))
    text, found = printable("".join(document.lines[document.start :])), dict[str, Any]()
    lines, tokens = split_lines(text), _KEEPING_FOOTNOTES_IN_PLACE.parse(text, found)
    openings = (token for token in tokens if token.type == "footnote_reference_open" and not token.level)
    footnotes = {token.meta["label"]: "".join(lines[n] for n in span(token)) for token in openings}
    cited = found.get("footnotes", {}).get("list", {}).values()
    return _Definitions(found.get("references", {}), footnotes, {it["label"]: n for n, it in enumerate(cited, 1)})


def _typed_html(_: object, tokens: Sequence[Token], index: int, __: object, known: dict[str, Any]) -> str:
    tag = tokens[index].content
    return escape(tag) if is_left_open(tag, known["closed"]) else with_other_tags_as_text(tag)


def _html_block(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    """Render a block of HTML. One that starts with a tag shown as text is no HTML at all, so it keeps its lines."""
    html = with_other_tags_as_text(tokens[index].content)
    return f'<p class="as-typed">{html.strip()}</p>' if html.lstrip().startswith("&lt;") else html


def _footnote_part(_: object, tokens: Sequence[Token], index: int, __: object, known: dict[str, Any]) -> str:
    meta = tokens[index].meta
    number = known.get("numbers", {}).get(meta.get("label"), meta.get("id", 0) + 1)
    return _FOOTNOTE_PARTS[tokens[index].type].format(number=number, use=meta.get("subId"))


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": True, "maxNesting": 100}).use(gfm_plugin)
    parser.add_render_rule("html_inline", _typed_html)
    parser.add_render_rule("html_block", _html_block)
    for part in _FOOTNOTE_PARTS:
        parser.add_render_rule(part, _footnote_part)
    return parser


_RENDERER = _parser()
_KEEPING_FOOTNOTES_IN_PLACE = _parser().disable("footnote_tail")
