"""Turns sections of the specs into parts of a prompt."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from ralphkit.project.specs.specs import Section, Specs
from ralphkit.prompts.parts import Part

_MOST_NEIGHBOURS = 20


def spec_parts(sections: Iterable[Section], rank: int, why: str = "") -> Iterator[Part]:
    """Yield a part for each file's run of sections. `why` tells the reader why they are shown."""
    for file, group in groupby(sections, lambda section: section.file):
        text, reason = "\n\n".join(section.text for section in group), why and f' why="{why}"'
        yield Part(file, f'<spec path="{file}"{reason}>\n{text}\n</spec>', rank, source=file)


def standing_parts(specs: Specs, paths: Collection[str] | None, shown: Collection[str], rank: int) -> Iterator[Part]:
    """Yield the standing specs that hold for work on `paths`, less the sections whose refs are in `shown`."""
    for spec in specs.standing(paths):
        why = f"a standing rule, which applies: {', '.join(spec.applies)}"
        yield from spec_parts((section for section in spec.sections if section.ref not in shown), rank, why)


def neighbours_part(sections: Sequence[Section], rank: int) -> Part:
    """Return the part that shows the sections which may contradict those that a session is about."""
    text = "".join(f'\n<related ref="{it.ref}">\n{it.text}\n</related>' for it in sections[:_MOST_NEIGHBOURS])
    opening = (
        "# Related sections\n\nThese share files or tests with the sections that you are judging, or link to them. "
        "Check whether both can hold. If they contradict each other, choose no side: block the item with a question "
        "that names both refs.\n"
    )
    return Part("related sections", text and opening + text, rank, source="the specs")
