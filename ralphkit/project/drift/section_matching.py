"""Matches the sections that were planned with the current ones, even after files and headings have moved."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

from ralphkit.project.specs.fingerprint import body_of, heading_of
from ralphkit.project.specs.specs import Section, file_of


@dataclass(frozen=True)
class Traits:
    """Holds what a section can be recognised by. `under`, `heading` and `body` are digests, as in the lock."""

    file: str
    anchor: str
    under: str
    heading: str
    body: str | None

    @classmethod
    def of(cls, ref: str, fingerprint: str, under: str) -> "Traits":
        file = file_of(ref)
        return cls(file, ref.removeprefix(file), under, heading_of(fingerprint), body_of(fingerprint))

    @property
    def text(self) -> tuple[str, str | None]:
        return self.heading, self.body


def traits_of(sections: Iterable[Section]) -> dict[str, Traits]:
    return {section.ref: Traits.of(section.ref, section.fingerprint, section.under) for section in sections}


class Matching:
    """Pairs old sections with new ones. `sections` maps old refs to new refs, and `files` old paths to new ones."""

    def __init__(self, old: Mapping[str, Traits], new: Mapping[str, Traits]) -> None:
        self.sections = {ref: ref for ref in old if ref in new and old[ref].text == new[ref].text}
        self._new = {ref: new[ref] for ref in new if ref not in self.sections}
        self.files = _moved_files(old, new, self._new)
        unpaired = sorted(old.keys() - self.sections.keys(), key=lambda ref: (len(ref), ref))  # slug-2 before slug-10
        self._old = {ref: replace(old[ref], file=self.files.get(old[ref].file, old[ref].file)) for ref in unpaired}
        # The anchor is weak evidence, since it shifts when a repeated heading is added or removed.
        self._pair(lambda it: (it.file, it.under, it.text))
        self._pair(lambda it: (it.file, it.under, it.heading))
        self._pair(lambda it: (it.file, it.text))
        self._pair(lambda it: (it.file, it.anchor))
        self._pair(lambda it: (it.file, it.heading))
        self._pair(lambda it: it.body and (it.file, it.body))
        self._pair(lambda it: it.text)
        self._pair(lambda it: it.body)
        self._pair_by_subsections(old, new)

    def _pair(self, key_of: Callable[[Traits], Hashable | None]) -> None:
        """Pair, in order, the remaining old and new sections that have the same key. An empty key matches nothing."""
        waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
        for ref, traits in self._new.items() if self._old else ():
            waiting[key_of(traits)].append(ref)
        for ref, traits in list(self._old.items()):
            if (key := key_of(traits)) and waiting[key]:
                self._match(ref, waiting[key].popleft())

    def _pair_by_subsections(self, old: Mapping[str, Traits], new: Mapping[str, Traits]) -> None:
        """Pair the headings that have no text of their own by where their subsections have gone."""
        new_parents = {(old[a].file, old[a].under): (new[b].file, new[b].under) for a, b in self.sections.items()}
        without_body = {(traits.file, traits.heading): ref for ref, traits in self._new.items() if not traits.body}
        for ref in [ref for ref, traits in self._old.items() if not traits.body]:
            if new_ref := without_body.pop(new_parents.get((old[ref].file, old[ref].heading), ("", "")), None):
                self._match(ref, new_ref)

    def _match(self, old: str, new: str) -> None:
        self.sections[old] = new
        del self._old[old], self._new[new]


def _moved_files(old: Mapping[str, Traits], new: Mapping[str, Traits], gained: Mapping[str, Traits]) -> dict[str, str]:
    """Map each file that is gone to the file that has gained more than half of its sections' headings or bodies."""
    present = {traits.file for traits in new.values()}
    holders = defaultdict(set)
    for traits in gained.values():
        for mark in filter(None, (traits.anchor and traits.heading, traits.body)):
            holders[mark].add(traits.file)
    sizes = Counter(traits.file for traits in old.values() if traits.file not in present)
    votes = Counter(
        (traits.file, file)
        for traits in old.values()
        if traits.file in sizes
        for file in sorted(holders[traits.heading] | holders[traits.body or ""])
    )
    return {gone: file for (gone, file), count in reversed(votes.most_common()) if 2 * count > sizes[gone]}
