"""Fetches the diffs that pages show, and decides how much of each long text fits into a page or a report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from ralphkit.commands.overview import Overview
from ralphkit.system.git.commit_diffs import diffs_of_commits
from ralphkit.text import MEGABYTE
from ralphkit.views.diff import cut_diff, largest_share

_MOST_PER_TEXT = 2 * MEGABYTE
# A report gives this much to all its diffs, and twice as much to its prompts, transcripts and test files.
_DIFFS_IN_A_REPORT = 12 * MEGABYTE
_OTHER_TEXTS_IN_A_REPORT = 24 * MEGABYTE


class Texts:
    """Gives pages their diffs, and the size to which texts are cut. `is_live` is true for the dashboard."""

    def __init__(self, overview: Overview, is_live: bool) -> None:
        self._overview, self._is_live = overview, is_live

    @cached_property
    def most(self) -> int:
        """Return the most characters that a page shows of one prompt, transcript or file."""
        return _MOST_PER_TEXT if self._is_live else _share(list(self._other_sizes()), _OTHER_TEXTS_IN_A_REPORT)

    def diff_of(self, change: str | None) -> str:
        """Return the diff of a commit or a ref, or an empty string if it is gone."""
        if not change:
            return ""
        if self._is_live:
            return cut_diff(self._diffs([change]).get(change, ""), _MOST_PER_TEXT)
        return cut_diff(self._all_diffs.get(change, ""), self._most_of_a_diff)

    def _diffs(self, changes: Sequence[str]) -> dict[str, str]:
        # Other diffs leave out the lock. One of refused edits keeps it, since an edit to it may be what was refused.
        refused = {each.put_back for each in self._overview.journal.attempts if each.put_back}.intersection(changes)
        found = diffs_of_commits(self._overview.repository.git, sorted(refused), without=[]) if refused else {}
        return self._overview.diffs(changes) | found

    @cached_property
    def _all_changes(self) -> list[str]:
        """Return the commits and refs that a report shows, once for each page that has them."""
        overview = self._overview
        of_attempts = (ref for each in overview.journal.attempts for ref in (each.change, each.put_back) if ref)
        of_sections = {each.commit for trace in overview.traces.values() for each in trace.commits}
        return [*of_attempts, *of_sections.difference(overview.landed_by)]

    @cached_property
    def _all_diffs(self) -> dict[str, str]:
        return self._diffs(self._all_changes)

    @cached_property
    def _most_of_a_diff(self) -> int:
        return _share([len(self._all_diffs.get(each, "")) for each in self._all_changes], _DIFFS_IN_A_REPORT)

    def _other_sizes(self) -> Iterator[int]:
        root = self._overview.repository.root
        for session in self._overview.journal.sessions:
            with suppress(OSError, ValueError), (file := root / session.transcript).open("rb") as lines:
                yield (prompt := len(lines.readline()))
                yield file.stat().st_size - prompt
        for path in {path for trace in self._overview.traces.values() for path in trace.tests}:
            with suppress(OSError):
                yield (root / path).stat().st_size


def _share(sizes: Sequence[int], budget: int) -> int:
    return min(_MOST_PER_TEXT, largest_share([min(size, _MOST_PER_TEXT) for size in sizes], budget))
