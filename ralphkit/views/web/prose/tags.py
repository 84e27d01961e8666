"""Decides which HTML a text may put on a page, and rewrites its tags."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from html import unescape

import nh3
from markupsafe import Markup, escape

_ALLOWED = """a b blockquote br caption code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p
    picture pre q s samp small span strike strong sub summary sup table tbody td tfoot th thead tr tt ul var"""
_NEED_NO_END = {"br", "hr", "p", "li", "dd", "dt", "td", "th", "tr", "tbody", "tfoot", "thead"}
_ALERTS = {f"markdown-alert-{kind}" for kind in ("note", "tip", "important", "warning", "caution")}
_CELL = {"colspan", "rowspan", "style"}
_CLEANER = nh3.Cleaner(
    tags={*_ALLOWED.split(), "input"},
    attributes={
        "*": {"id", "title", "align"},
        "a": {"href", "name"},
        "details": {"open"},
        "img": {"src", "alt", "width", "height"},
        "input": {"checked"},
        "li": {"value"},
        "ol": {"start"},
        "td": _CELL,
        "th": _CELL,
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    allowed_classes={
        "div": {"markdown-alert", *_ALERTS},
        "p": {"markdown-alert-title", "as-typed"},
        "ol": {"footnotes"},
    },
    filter_style_properties={"text-align"},
    url_schemes={"http", "https", "mailto"},
    link_rel=None,
)
# A `source` is let through for the cleaner to drop, which leaves a picture with its plain image.
_OTHER_TAG = re.compile(rf"<(?!/?(?:{'|'.join(_ALLOWED.split())})(?:\s|/?>)|source\s[^>]*srcset|!--)", re.IGNORECASE)
# The cleaner writes every tag in this one form, and escapes all other text.
_OPENING_TAG = re.compile(r'<(\w+)((?: [\w-]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')


@dataclass(frozen=True)
class Tag:
    """Holds an opening tag of cleaned HTML."""

    name: str
    attributes: dict[str, str]
    is_in_a_link: bool = False

    def written(self, **changes: str | None) -> Markup:
        """Return the tag as HTML, with these attributes changed. One that is None is left out."""
        attributes = (self.attributes | changes).items()
        pairs = "".join(f' {name}="{escape(value)}"' for name, value in attributes if value is not None)
        return Markup(f"<{self.name}{pairs}>")


def with_other_tags_as_text(typed_html: str) -> str:
    """Escape each tag that is not allowed, and a comment that never ends.

    GitHub drops them. In a spec most are placeholders such as `<name>`, which the agent reads and a person should too.
    """
    escaped = _OTHER_TAG.sub("&lt;", typed_html)
    closed, end, rest = escaped.rpartition("-->")
    return closed + end + rest.replace("<!--", "&lt;!--")


def is_left_open(tag: str, closed: Collection[str]) -> bool:
    """Say whether a bare tag lacks its end, as in `Result<S>` or `dump <table>`. `closed` names the tags that end."""
    name = tag.strip("<>").lower()
    return name.isalnum() and name not in _NEED_NO_END and name not in closed


def closed_tags(text: str) -> set[str]:
    return set(re.findall(r"</(\w+)", text.lower()))


def cleaned(html: str) -> str:
    """Return the HTML with only the allowed tags and attributes, and with every tag closed."""
    return _CLEANER.clean(html)


def tags_in(clean_html: str) -> Iterator[Tag]:
    return (Tag(found[1], _attributes_of(found)) for found in _OPENING_TAG.finditer(clean_html))


def rewritten(clean_html: str, rewrite: Callable[[Tag], Markup]) -> Markup:
    """Replace each opening tag with what `rewrite` makes of it, which must deal with its id and its addresses."""
    end_of_link = 0

    def replacement(found: re.Match[str]) -> str:
        nonlocal end_of_link
        tag = Tag(found[1], _attributes_of(found), found.start() < end_of_link)
        if tag.name == "a":
            end_of_link = clean_html.find("</a>", found.end())
        return rewrite(tag)

    return Markup(_OPENING_TAG.sub(replacement, clean_html))


def leads_elsewhere(url: str) -> bool:
    """Say whether an address in cleaned HTML is that of a site or a mailbox, and not of a file in the project."""
    return url.lower().startswith(("http:", "https:", "mailto:"))


def link_elsewhere(link: Tag) -> Markup:
    """Return a link that opens in a new tab, and does not pass on the dashboard's address with its token."""
    return link.written(rel="noreferrer", target="_blank")


def in_place_of(image: Tag, why: str = "") -> Markup:
    """Return the words that stand for an image which is not shown. They link to one that is on another site."""
    url = image.attributes.get("src", "")
    words = f"[image: {image.attributes.get('alt') or url}{why and f' ({why})'}]"
    if leads_elsewhere(url) and not image.is_in_a_link:
        return Markup("{}{}</a>").format(link_elsewhere(Tag("a", {"href": url})), words)
    return Markup("<span>{}</span>").format(words)


def _attributes_of(tag: re.Match[str]) -> dict[str, str]:
    return {name: unescape(value) for name, value in _ATTRIBUTE.findall(tag[2])}
