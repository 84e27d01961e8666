"""Finds the faults in specs that need no model to find, such as dead links and missing acceptance criteria."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ralphkit.project.flaw import Flaw
from ralphkit.project.markdown import Document, linked_path, links_in, span
from ralphkit.project.plan.plan import Plan
from ralphkit.project.specs.deltas import MAIN_SPECS
from ralphkit.project.specs.specs import Spec, Specs, slugify
from ralphkit.project.specs.table import unlisted
from ralphkit.system.user_files import plain
from ralphkit.text import count_tokens, listing

_UNDECIDED = re.compile(
    r"(?<![\w.])(TBD|TBC|TODO|FIXME|NEEDS CLARIFICATION)\b|(?i:\bto be (?:decided|determined)\b|\btbd\b)"
)
# This matches acceptance criteria as people, Gherkin, Kiro, OpenSpec and spec-kit write them.
_CRITERIA = re.compile(
    r"(?i:acceptance|success criteria|done when|^#+ +scenario\b|^\W*given\b(?s:.{1,500}?)\bthen\b)"
    r"|\bSHALL\b|^\s*[-*] \[.\] ",
    re.MULTILINE,
)
# These are numbered criteria in any language, and a delta that only takes away.
_TOOLS_CRITERIA = re.compile(r"(?m)^\s*(?:1\. |[-*] \W*FR-|## (?:REMOVED|RENAMED) )")
_HAS_A_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_HTML_ANCHOR = re.compile(r"""\b(?:id|name)=["']([^"']+)""")


def check_specs(root: Path, specs: Specs, prompt_tokens: int, plan: Plan | None = None) -> Iterator[Flaw]:
    """Yield the faults of the specs. Given another tool's `plan`, they are held to that tool's conventions."""
    is_tools = specs.is_of_one_feature or specs.folder == MAIN_SPECS
    missing, readme = set(() if is_tools else unlisted(specs)), specs.readme
    yield from _dead_links(root, specs, readme, Document.parse(plain(readme.text)))
    for spec in (spec for spec in specs.files if not specs.is_shared(spec.path) and spec.path != specs.within):
        document = Document.parse(plain(spec.text))
        faults = [*_section_faults(spec, document, prompt_tokens // 2), *_undecided(spec, document)]
        is_a_design = is_tools and posixpath.basename(spec.path) not in ("spec.md", "requirements.md")
        # Their tasks cite by name and not by anchor, and their research tells of what was once undecided.
        excused = {"repeated_heading": is_tools, "tbd": is_a_design}
        faults = [*_dead_links(root, specs, spec, document), *(it for it in faults if not excused.get(it.kind))]
        yield from sorted(faults, key=lambda fault: fault.line or 0)
        if not (is_a_design or _CRITERIA.search(plain(spec.text)) or (is_tools and _TOOLS_CRITERIA.search(spec.text))):
            message = "it has no acceptance criteria. Say under `Acceptance:` what a test could check."
            yield Flaw("no_criteria", spec.path, None, message)
        if spec in missing:
            yield Flaw("unlisted", spec.path, None, f"{readme.path} does not list it. Run `ralphkit spec --index`.")
    yield from _breaches_of_conventions(specs, plan) if plan else ()


def _breaches_of_conventions(specs: Specs, plan: Plan) -> Iterator[Flaw]:
    sections, texts = list(specs.sections.values()), {spec.path: plain(spec.text) for spec in specs.files}
    for section, kind, message in plan.format.faults_in_specs(plan, sections):
        line = texts[section.file].partition(section.text)[0].count("\n") + 1
        yield Flaw(kind, section.file, line, message)
    known = plan.format.requirements(plan, sections)
    for item in filter(plan.is_task, plan.items):
        if unknown := list(filter(known.lacks, plan.format.names_cited(item, known))):
            message = f"{item.id} cites {listing(unknown)}, which the specs do not have. Correct one or the other."
            yield Flaw("dead_link", plan.path, item.line, message)


def _dead_links(root: Path, specs: Specs, spec: Spec, document: Document) -> Iterator[Flaw]:
    by_path = {each.path: each for each in (*specs.files, specs.readme)}
    for line, target in links_in(document):
        if _HAS_A_SCHEME.match(target):
            continue
        file, _, anchor = map(unquote, target.partition("#"))
        path = linked_path(spec.path, target)
        if path not in by_path and not posixpath.lexists(root / path.replace("\0", "")):
            yield Flaw("dead_link", spec.path, line, f"the link `{file}` leads to no file. Correct or remove it.")
        elif anchor and path in by_path and slugify(anchor) not in _anchors(by_path[path]):
            yield Flaw("dead_link", spec.path, line, f"{path} has no heading `#{anchor}`. Correct the link.")


def _anchors(spec: Spec) -> set[str]:
    return {"top", *(section.slug for section in spec.sections), *map(slugify, _HTML_ANCHOR.findall(spec.text))}


def _section_faults(spec: Spec, document: Document, most_tokens: int) -> Iterator[Flaw]:
    lines = (span(token).start + 1 for token in document.tokens if token.type == "heading_open" and not token.level)
    first: dict[str, int] = {}
    for section in spec.sections:
        line = next(lines) if section.slug else 1
        earlier = first.setdefault(slugify(section.title) or section.title, line)
        if earlier != line and not _CRITERIA.search(f"# {section.title}"):
            message = f"line {earlier} has the heading `{section.title}` too, so citations depend on their order."
            yield Flaw("repeated_heading", spec.path, line, f"{message} Rename one.")
        if (tokens := count_tokens(section.text)) > most_tokens:
            message = f"this section has {tokens:,} tokens, over half of `limits.prompt`. Divide it with headings."
            yield Flaw("too_large", spec.path, line, message)


def _undecided(spec: Spec, document: Document) -> Iterator[Flaw]:
    code = document.code_lines()
    for number, line in enumerate(document.lines):
        if number not in code and (found := _UNDECIDED.search(re.sub(r"`[^`]*`", "", line))):
            yield Flaw("tbd", spec.path, number + 1, f"`{found[0]}` leaves a builder to guess. Decide it.")
