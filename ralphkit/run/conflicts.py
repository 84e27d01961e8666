"""Remembers where an item's kept change has been in conflict with the branch, until the item lands."""

import msgspec

from ralphkit.system.git.repository import Change


class Unapplied(msgspec.Struct, frozen=True):
    """Points to the edits of a change that no longer apply, and that a session has to make again."""

    paths: tuple[str, ...]
    change: Change


class Conflicts(msgspec.Struct, frozen=True):
    # These are all files that have ever been in conflict. None of them may gain conflict markers.
    files: tuple[str, ...] = ()
    # The kept change lacks these edits, so every session is shown them until one has left a whole change.
    unapplied: tuple[Unapplied, ...] = ()

    def met(self, change: Change, paths: list[str]) -> "Conflicts":
        """Return the conflicts after the change has failed to apply in these files, if in any."""
        if not paths:
            return self
        earlier = (each for each in self.unapplied if each.change != change)
        return Conflicts(tuple(sorted({*self.files, *paths})), (*earlier, Unapplied(tuple(paths), change)))

    @property
    def settled(self) -> "Conflicts":
        """Return the conflicts with no edits left to make, as when a session has made them or starts afresh."""
        return Conflicts(self.files)
