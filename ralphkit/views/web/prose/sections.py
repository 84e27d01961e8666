"""Renders the sections of specs for a page: their links lead to other pages, and their images are embedded."""

import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Protocol
from urllib.parse import unquote

from markupsafe import Markup

from ralphkit.commands.drift import changed_words
from ralphkit.commands.overview import Overview
from ralphkit.project.drift.section_diff import Span, planned_text
from ralphkit.project.markdown import linked_path
from ralphkit.project.specs.specs import Section, Spec, slugify
from ralphkit.views.drift import why_no_diff
from ralphkit.views.web.prose.front_matter import front_matter
from ralphkit.views.web.prose.images import Images
from ralphkit.views.web.prose.parsing import html_of_section
from ralphkit.views.web.prose.tags import Tag, in_place_of, leads_elsewhere, link_elsewhere, rewritten, tags_in


class PageNames(Protocol):
    """Describes the part of `Pages` that names pages, since importing that class would make a cycle."""

    def page_of(self, kind: str, path: str) -> str: ...
    def key(self, text: str) -> str: ...


class Sections:
    """Renders sections for one document, which is the report or one page of the dashboard."""

    front_matter = staticmethod(front_matter)
    why_no_diff = staticmethod(why_no_diff)

    def __init__(self, overview: Overview, names: PageNames, image_budget: int) -> None:
        self._overview, self._names = overview, names
        self._images = Images(overview.repository.root, image_budget)
        self._times_shown = Counter[str]()

    @cached_property
    def files(self) -> dict[str, Spec]:
        """Return the files that have a page, by path. They are the specs and their folder's README."""
        specs = self._overview.project.specs
        return {spec.path: spec for spec in (*specs.files, *[specs.readme] * bool(specs.readme.text))}

    def id_of(self, section: Section) -> str:
        """Return the id that a section has on its own spec's page."""
        return self._id_on(self._names.page_of("spec", section.file), section)

    def changed_words(self, ref: str) -> list[list[Span]] | None:
        return changed_words(self._overview.repository, self._overview.project, ref)

    def planned_text(self, ref: str) -> str | None:
        return planned_text(self._overview.repository, self._overview.project.links.record(ref))

    def prose(self, section: Section, page: str) -> Markup:
        """Render a section for the named page. Its ids start with that name, so that a link to one stays on it."""
        html, prefix = self._html_of(section), self._id_on(page, section)
        self._times_shown[prefix] += 1
        anchors, used = _anchors_in(html), Counter[str]()

        def own_id(anchor: str) -> str:
            return self._id_within(prefix, anchor, self._times_shown[prefix])

        def rewrite(tag: Tag) -> Markup:
            attributes = {name: value for name, value in tag.attributes.items() if name not in ("id", "name")}
            anchor = _anchor_of(tag)
            if anchor and not used[anchor]:
                attributes["id"] = own_id(anchor)
            elif tag.name == "details":  # The dashboard remembers by its id whether one is open.
                attributes["id"] = own_id(f"details {used.total()}")
            used[anchor] += 1
            tag = replace(tag, attributes=attributes)
            if tag.name == "img":
                return self._image(tag, section)
            if (url := attributes.get("href")) is None:
                return tag.written()
            if url.startswith("#") and (target := slugify(unquote(url))) in anchors:
                return tag.written(href=f"#{own_id(target)}")
            return self._link(tag, url, section)

        return rewritten(html, rewrite)

    def _image(self, image: Tag, section: Section) -> Markup:
        url = image.attributes.get("src", "")
        if not url or url.startswith("//") or leads_elsewhere(url):
            return in_place_of(image)
        return self._images.embedded(image, linked_path(section.file, url))

    def _link(self, link: Tag, url: str, section: Section) -> Markup:
        if leads_elsewhere(url := f"https:{url}" if url.startswith("//") else url):
            return link_elsewhere(replace(link, attributes=link.attributes | {"href": url}))
        path = linked_path(section.file, url)
        if place := self._place_of(path, slugify(unquote(url.partition("#")[2]))):
            return link.written(href=f"#{place}")
        return link.written(href=None, title=f"{path} has no page here")

    def _place_of(self, path: str, anchor: str) -> str | None:
        """Return the page that shows a file, or the id there of its anchor. Return None if no page does."""
        project = self._overview.project
        if spec := self.files.get(path) or self._by_any_spelling.get(_folded(path)):
            return self._place_in(spec, anchor)
        if any(path in trace.tests for trace in self._overview.traces.values()):
            return self._names.page_of("test", path)
        return {project.plan.path: "plan", project.specs.folder: "specs"}.get(path)

    @cached_property
    def _by_any_spelling(self) -> dict[str, Spec]:
        return {_folded(path): spec for path, spec in self.files.items()}

    def _place_in(self, spec: Spec, anchor: str) -> str:
        """Return the id of a heading or of an anchor in HTML. For one that is missing, GitHub too shows the top."""
        if anchor and (heading := next((it for it in spec.sections if it.slug == anchor), None)):
            return self.id_of(heading)
        if anchor and (holder := next((it for it in spec.sections if anchor in _anchors_in(self._html_of(it))), None)):
            return self._id_within(self.id_of(holder), anchor)
        return self._names.page_of("spec", spec.path)

    def _html_of(self, section: Section) -> str:
        return html_of_section(section, self.files.get(section.file) or Spec(section.file, section.text))

    def _id_on(self, page: str, section: Section) -> str:
        return f"{page}-{self._names.key(section.ref)}"

    def _id_within(self, section_id: str, anchor: str, showing: int = 1) -> str:
        """Return the id of an anchor in a section. `showing` tells them apart if a page has the section twice."""
        return f"{section_id}-{showing}-{self._names.key(anchor)}"


def _anchor_of(tag: Tag) -> str:
    return slugify(tag.attributes.get("id") or tag.attributes.get("name") or "")


def _anchors_in(clean_html: str) -> set[str]:
    return set(filter(None, map(_anchor_of, tags_in(clean_html))))


def _folded(path: str) -> str:
    """Return a path without the differences that macOS ignores: letter case, and how accents are encoded."""
    return unicodedata.normalize("NFC", path).lower()
