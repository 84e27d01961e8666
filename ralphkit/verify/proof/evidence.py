"""Defines `Proof`, which holds what a change's tests have been shown to notice."""

from collections.abc import Iterator
from dataclasses import dataclass

from ralphkit.events import Remark
from ralphkit.text import listing, plural


@dataclass(frozen=True)
class Proof:
    # These tests pass with the change and fail without it. For a gate with no report, they are its changed files.
    tests: tuple[str, ...] = ()
    # This says why the change is unproven. It is empty if it is not.
    objection: str = ""
    # Each of these is a fault that no test has noticed, and starts with `PATH:LINE: `.
    survivors: tuple[str, ...] = ()
    # This many mutants have died.
    died: int = 0
    # This says why no mutant could show anything, though the change counts as proved.
    doubt: str = ""
    # This says why proof could not be tried at all.
    obstacle: str = ""

    def remarks(self, item: str | None) -> Iterator[Remark]:
        if self.objection:
            yield Remark("unproven", item, f"Unproven, since {self.objection}")
        if self.doubt:
            yield Remark("unchecked", item, self.doubt)

    def remarks_on_weak_tests(self, item: str) -> Iterator[Remark]:
        """Point out a change that counts as proved, though its tests have missed more faults than they noticed."""
        if (missed := len(self.survivors)) > self.died and not (self.objection or self.doubt):
            text = f"Its tests missed {missed} of {plural(missed + self.died, 'mutant')}: {listing(self.survivors, 3)}"
            yield Remark("survivor", item, text)
