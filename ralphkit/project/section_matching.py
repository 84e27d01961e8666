"""Finding the sections that were planned among today's, when files and headings have moved."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping

from ralphkit.project.fingerprint import body_of, heading_of
from ralphkit.project.specs import file_of

# Says what a section has in common with its match, given its file, its slug and its fingerprint. None: nothing.
_Likeness = Callable[[str, str, str], Hashable | None]


class Matching:
    """`old` and `new` give each section's fingerprint by its reference."""

    def __init__(self, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        self.sections = {ref: ref for ref in old if old[ref] == new.get(ref)}
        self._old = {ref: old[ref] for ref in sorted(old, key=_in_order) if ref not in self.sections}
        self._new = {ref: new[ref] for ref in new if ref not in self.sections}
        self.files = _moved_files(old, new) if self._old and self._new else {}
        # The text says more than the slug, which shifts when a repeated heading is added or removed.
        self._pair(lambda file, slug, value: (file, value))
        self._pair(lambda file, slug, value: (file, body) if (body := body_of(value)) else None)
        self._pair(lambda file, slug, value: value)
        self._pair(lambda file, slug, value: (file, slug))
        self._pair(lambda file, slug, value: (file, heading_of(value)))
        self._pair(lambda file, slug, value: body_of(value))
        self._pair(lambda file, slug, value: None if body_of(value) else file)

    def _pair(self, likeness: _Likeness) -> None:
        waiting: defaultdict[Hashable, deque[str]] = defaultdict(deque)
        for ref, value in self._new.items():
            waiting[likeness(file_of(ref), ref.removeprefix(file_of(ref)), value)].append(ref)
        for ref, value in list(self._old.items()):
            file = file_of(ref)
            key = likeness(self.files.get(file, file), ref.removeprefix(file), value)
            if key is not None and waiting[key]:
                self.sections[ref] = waiting[key].popleft()
                del self._old[ref], self._new[self.sections[ref]]


def _moved_files(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """For each file that is gone, the one that has gained most of its sections."""
    present = set(map(file_of, new))
    holders = defaultdict(list)
    for ref, value in new.items():
        if old.get(ref) != value:
            holders[value].append(file_of(ref))
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for ref, value in old.items():
        if file_of(ref) not in present:
            votes[file_of(ref)].update(holders[value])
    return {file: tally.most_common(1)[0][0] for file, tally in votes.items() if tally}


def _in_order(ref: str) -> tuple[int, str]:
    """Puts `#errors-2` before `#errors-10`."""
    return len(ref), ref
