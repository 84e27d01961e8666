"""Finds the lines of a plan that were probably meant as an item or a field, and are read as neither."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from ralphkit.project.markdown import Document, span
from ralphkit.project.plan.item import FIELDS, State
from ralphkit.project.plan.plan import Plan

NEARLY_A_BOX = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)]|(?=\[[ xX]\] ))\s*\[\s*[xX]?\s*\](?![(\[:])")
_NEARLY_A_FIELD = re.compile(r"\s*[-*+]\s+([a-z][a-z _-]{1,11}):\s")
_FIELD_SYNONYMS = dict.fromkeys(("depends", "depends on", "depends_on", "requires", "needs"), "after")


def find_doubts(document: Document, plan: Plan) -> Iterator[tuple[int, str]]:
    """Yield the number, counted from 1, and a warning for each line that looks like an item or a field but is not."""
    starts = {item.lines.start for item in plan.items}
    boxes = {n for n, line in enumerate(document.lines) if n not in starts and NEARLY_A_BOX.match(line)}
    verbatim = document.verbatim_lines()
    for n in boxes - verbatim:
        yield n + 1, "this looks like a task but is not one. Write it as `- [ ] Title`."
    for block in document.tokens:
        if hidden := boxes.intersection(span(block)):
            last_line = document.lines[span(block)[-1]].strip(" \t\r\n>")
            if block.type == "fence" and not last_line.startswith(block.markup):
                yield span(block).start + 1, "this code block is never closed, and so hides the tasks below. Close it."
            elif block.type == "html_block" and block.content.lstrip().startswith(("<details", "<summary")):
                yield min(hidden) + 1, "this task counts as part of the HTML above it. Put a blank line between them."
    yield from _stray_fields(document, plan, verbatim)


def _stray_fields(document: Document, plan: Plan, verbatim: set[int]) -> Iterator[tuple[int, str]]:
    for root in plan.roots:
        fields = {n for item in root.walk() for field in item.fields for n in field.lines}
        for n, line in enumerate(document.lines[root.lines.start : root.lines.stop + 1], root.lines.start):
            match = _NEARLY_A_FIELD.match(line)
            if not match or n in fields or n in verbatim or root.state == State.DONE:
                continue
            if match[1] in FIELDS:
                yield n + 1, f"this `{match[1]}` belongs to no item. Indent it under the one above."
            elif meant := _FIELD_SYNONYMS.get(match[1]) or "".join(get_close_matches(match[1], FIELDS, 1, 0.8)):
                yield n + 1, f"`{match[1]}` is no field, so this is only a note. Did you mean `{meant}`?"
