"""Shows how a section differs from the text that was planned."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from functools import lru_cache
from typing import Literal

from ralphkit.project.drift.lock import SectionRecord
from ralphkit.project.markdown import Document
from ralphkit.project.specs.specs import Spec
from ralphkit.system.git.repository import Repository

Span = tuple[Literal["same", "old", "new"], str]
_WORDS_OF_CONTEXT = 8


def planned_text(repository: Repository, record: SectionRecord) -> str | None:
    """Return a section's text as it was planned, or None if this clone does not have that version of the spec."""
    sections = _spec_in(repository, record.blob).sections if record.blob else ()
    return next((section.text for section in sections if section.fingerprint == record.planned), None)


def line_diff(old: str, new: str) -> str:
    return "\n".join(list(unified_diff(old.split("\n"), new.split("\n"), n=2, lineterm=""))[2:])


def word_diff(old: str, new: str) -> Iterator[list[Span]]:
    """Yield the spans of unchanged, old and new words for each place where the two texts differ."""
    before, after = list(_words(old)), list(_words(new))
    for place in SequenceMatcher(None, before, after).get_grouped_opcodes(_WORDS_OF_CONTEXT):
        spans: list[Span] = []
        for tag, old_start, old_stop, new_start, new_stop in place:
            removed, added = " ".join(before[old_start:old_stop]), " ".join(after[new_start:new_stop])
            spans += [("same", added)] if tag == "equal" else [("old", removed), ("new", added)]
        yield [span for span in spans if span[1]]


def _words(text: str) -> Iterator[str]:
    """Yield the words of a text. White space in code counts as a change, so there it is made visible."""
    document = Document.parse(text)
    code = document.code_lines()
    for number, line in enumerate(document.lines):
        if number in code:
            spaced = re.sub(r"^ +| {2,}| $", lambda spaces: "·" * len(spaces[0]), line.rstrip("\n"))
            yield from [*spaced.replace("\t", "→").split(), "↵"]
        else:
            yield from re.sub(r"^\s*[*+] ", "- ", line).split()


@lru_cache
def _spec_in(repository: Repository, blob: str) -> Spec:
    return Spec("", repository.read_blob(blob))
