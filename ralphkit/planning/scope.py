"""Chooses the sections that a planning session is shown, and splits them among several sessions if they do not fit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby

from ralphkit.project.drift.findings import Finding, FindingKind
from ralphkit.project.drift.section_diff import line_diff, planned_text
from ralphkit.project.project import Project
from ralphkit.project.specs.specs import Specs, file_of
from ralphkit.prompts.packing import pack
from ralphkit.system.git.repository import Repository
from ralphkit.text import listing, pieces, size_of

_MOST_LINKS = 20


class Goal(StrEnum):
    """Names what a planning session is for."""

    FULL = "full"
    CHANGED = "changed"
    AUDIT = "audit"
    # This audits the sections where the first audit found something, once that has been built.
    SECOND_AUDIT = "second_audit"

    @property
    def is_audit(self) -> bool:
        return self in (Goal.AUDIT, Goal.SECOND_AUDIT)


@dataclass(frozen=True)
class ShownSection:
    """Holds a section as the planner is shown it. One that is too long for a session is cut into several pieces."""

    ref: str
    kinds: tuple[FindingKind, ...]
    body: str
    piece: int = 1
    pieces: int = 1
    # This is what it said, if it has been removed.
    removed_text: str = ""
    # These are the ids of its items. Of a changed section, it has only those that the edit concerns.
    items: tuple[str, ...] = ()

    @property
    def has_drifted(self) -> bool:
        return any(kind.is_drift for kind in self.kinds)

    def __str__(self) -> str:
        state = f' state="{", ".join(self.kinds)}"' if self.kinds else ""
        piece = f' piece="{self.piece} of {self.pieces}"' if self.pieces > 1 else ""
        return f'<section ref="{self.ref}"{state}{piece}>\n{self.body}\n</section>\n'


@dataclass(frozen=True)
class Scope:
    """Holds the goal and the sections of one planning session, which is number `part` of `parts`."""

    goal: Goal
    specs: Specs
    sections: tuple[ShownSection, ...]
    part: int = 1
    parts: int = 1

    @property
    def refs(self) -> list[str]:
        return list(dict.fromkeys(shown.ref for shown in self.sections))

    @property
    def completed(self) -> list[str]:
        """List the sections that have been shown in full once this session is over."""
        return [shown.ref for shown in self.sections if shown.piece == shown.pieces]


def sections_to_show(
    repository: Repository, project: Project, goal: Goal, refs: Iterable[str], found: Iterable[Finding]
) -> list[ShownSection]:
    """Return the sections `refs`, each with its drift and its links to items and files where the planner needs them."""
    by_ref: dict[str, list[Finding]] = {}
    for finding in found:
        if finding.kind != FindingKind.PENDING and not (
            goal == Goal.FULL and finding.kind in (FindingKind.NEW, FindingKind.TOUCHED)
        ):
            by_ref.setdefault(finding.spec, []).append(finding)
    sections = []
    for ref in refs:
        own, section = by_ref.get(ref, []), project.specs.sections.get(ref)
        text = section.text if section else ""
        is_changed = any(finding.kind == FindingKind.CHANGED for finding in own)
        old = planned_text(repository, project.links.record(ref)) if is_changed else None
        items = [item.id for item in project.links.reached_by_edit(ref, old)]
        remarks = _remarks(repository, project, ref, text, own, items) if own or goal != Goal.FULL else ()
        kinds, body = tuple(finding.kind for finding in own), "\n".join([text, *remarks]).strip("\n")
        removed = "" if section else planned_text(repository, project.links.record(ref)) or ""
        sections.append(ShownSection(ref, kinds, body, removed_text=removed, items=tuple(items)))
    return sections


def split_into_scopes(goal: Goal, specs: Specs, sections: Sequence[ShownSection], room: int) -> list[Scope]:
    """Split the sections into scopes of at most `room` bytes. A spec file that fits in one is not divided."""
    files = groupby(sections, lambda shown: file_of(shown.ref))
    parts = pack(([piece for shown in file for piece in _cut(shown, room)] for _, file in files), _size, room)
    return [Scope(goal, specs, tuple(part), number, len(parts)) for number, part in enumerate(parts, 1)]


def _remarks(
    repository: Repository, project: Project, ref: str, text: str, found: list[Finding], items: list[str]
) -> Iterator[str]:
    """Yield the tags that follow a section's text: its old text or a diff, and its items, files and tests."""
    record = project.links.record(ref)
    if any(finding.kind in (FindingKind.CHANGED, FindingKind.REMOVED) for finding in found):
        old = planned_text(repository, record) or "(This clone does not have the old text.)"
        yield min(f"<old-text>\n{old}\n</old-text>", f"<diff>\n{line_diff(old, text)}\n</diff>", key=len)
    links = {
        "items": items,
        "files": sorted(record.files),
        "tests": sorted(record.tests),
        **{"gone" if finding.kind == FindingKind.BROKEN else finding.kind: list(finding.paths) for finding in found},
    }
    yield from (f"<{name}>{listing(values, _MOST_LINKS)}</{name}>" for name, values in links.items() if values)
    yield from (f"<assumed>{assumption}</assumed>" for assumption in record.assumed[-_MOST_LINKS:])


def _cut(shown: ShownSection, room: int) -> list[ShownSection]:
    if _size(shown) <= room:
        return [shown]
    frame = _size(replace(shown, body="", piece=10**6, pieces=10**6))
    bodies = pieces(shown.body, max(room - frame, room // 2))
    return [replace(shown, body=body, piece=n, pieces=len(bodies)) for n, body in enumerate(bodies, 1)]


def _size(shown: ShownSection) -> int:
    return size_of(str(shown))
