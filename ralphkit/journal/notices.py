"""Follows events to collect what a run has told its user in passing."""

from dataclasses import dataclass

from ralphkit.journal.records import AttemptRecord, Entry

_UNHELD_LIMIT = "The cost of a session is unknown, so the limit on cost cannot be held."
_SIGNS_OF_WORK = ("phase_started", "attempt_started", "session_started")


@dataclass(frozen=True)
class Told:
    """Holds a notice, with the time at which it was last given and the attempt that was under way then."""

    text: str
    time: str
    times: int
    attempt: AttemptRecord | None


class Notices:
    """Keeps each notice of one run once. Those from before its work began are warnings that hold for the whole run."""

    def __init__(self) -> None:
        self.opening: list[str] = []
        self._later: dict[str, Told] = {}
        self._has_begun = False

    def follow(self, event: Entry, attempt: AttemptRecord | None) -> None:
        """Take in an event, and the attempt that its job is at."""
        match event["event"]:
            case "notice" if event["is_ruling"] or event["old_forms"]:
                pass  # These make sense only beside their session or their commands, where they are shown.
            case "usage" if event["cost_usd"] is None and _UNHELD_LIMIT not in self.opening:
                self.opening.insert(0, _UNHELD_LIMIT)
            case "notice" if self._has_begun:
                earlier = self._later.pop(text := event["text"], None)
                self._later[text] = Told(text, event["time"], earlier.times + 1 if earlier else 1, attempt)
            case "notice":
                self.opening.append(event["text"])
            case name if name in _SIGNS_OF_WORK:
                self._has_begun = True

    @property
    def later(self) -> list[Told]:
        """Return the notices since the work began, the latest first."""
        return list(reversed(self._later.values()))
