"""Takes a person through the changes under review in the terminal, one at a time."""

import sys
from collections.abc import Sequence

import click

from ralphkit.commands.review.review import Review
from ralphkit.errors import RalphkitError
from ralphkit.journal.landed_changes import LandedChange
from ralphkit.text import listing, plural
from ralphkit.views.questions import Questions
from ralphkit.views.review.lines import change_lines, heading, queue_lines, remark_lines
from ralphkit.views.terminal import console, forget_typing, show, styled

_KEYS = {"s": "seen", "b": "back", "r": "revert", "a": "add", "n": "next", "": "next", "p": "previous", "q": "quit"}
_QUESTION = "[s]een, send [b]ack with a note, [r]evert, [a]dd a sign, [n]ext, [p]revious, or [q]uit?"


class Walk:
    """Shows each change and asks what to do with it. With nobody to ask, it shows them all and marks nothing."""

    def __init__(self, review: Review, changes: Sequence[LandedChange]) -> None:
        self._review, self._changes = review, changes
        self._console = console()
        self._questions = Questions(self._console)
        # In `ralphkit review | less`, the keyboard belongs to the other program.
        self._can_ask = sys.stdout.isatty() or not sys.stdin.isatty()

    def run(self, with_remarks: bool) -> None:
        remarks = self._review.other_remarks * with_remarks
        if not (self._changes or remarks):
            self._say("Nothing is left to review.")
            return
        show(queue_lines(self._changes) if self._changes else [], self._console)
        place: int | None = 0
        while place is not None and place < len(self._changes):
            self._show(place)
            step = self._decide(self._changes[place])
            place = None if step is None else max(0, place + step)
        if remarks and place is not None:
            show(remark_lines(remarks), self._console)
            if self._is_confirmed("Mark these as seen?"):
                self._say(self._review.mark_seen([], remarks))
        if left := [change for change in self._changes if change.key not in self._review.seen]:
            self._say(f"\nStill unseen: {plural(len(left), 'change')}. Add `--seen` to mark all as seen.")

    def _show(self, place: int) -> None:
        change, review = self._changes[place], self._review
        marks = f"  {change.commit[:7]}{', seen' * (change.key in review.seen)}"
        title = styled("\n", (f"{place + 1}/{len(self._changes)}  ", "dim")) + heading(change) + styled((marks, "dim"))
        lines = [title, *change_lines(review.details_of(change))]
        if sys.stdin.isatty() and sys.stdout.isatty() and len(lines) > self._console.height:
            with self._console.capture() as captured:
                show(lines, self._console)
            click.echo_via_pager(captured.get())
            lines = [title]
        show(lines, self._console)
        if self._can_ask:
            forget_typing()

    def _decide(self, change: LandedChange) -> int | None:
        """Act on the person's choices, and return how many places to move on, or None to stop."""
        while True:
            answer = self._ask(_QUESTION).lower()
            try:
                match _KEYS.get(answer, answer):
                    case "next":
                        return 1
                    case "previous":
                        return -1
                    case "quit":
                        return None
                    case "seen":
                        self._review.mark_seen([change])
                        return 1
                    case "back" | "send" if self._send_back(change):
                        return 1
                    case "revert" if self._is_confirmed(f"Undo {listing(change.ids) or 'it'} in a new commit?"):
                        self._say(self._review.revert(change))
                        return 1
                    case "add" | "sign":
                        self._questions.add_a_sign(self._review.repository)
                    case word if word not in _KEYS.values() and word != "send":
                        self._say("Type one of the letters in brackets.", "red")
            except RalphkitError as error:
                self._say(str(error), "red")
            except EOFError:
                self._can_ask = False

    def _send_back(self, change: LandedChange) -> bool:
        ids = self._review.done_items(change)
        id = self._ask(f"Which item: {listing(ids, 50)}? Enter takes the first.") if ids[1:] else ""
        if note := self._ask("What should its next session change? Enter cancels."):
            self._say(self._review.send_back(change, id, note))
        return bool(note)

    def _is_confirmed(self, question: str) -> bool:
        return self._ask(f"{question} [y/N]").lower() in ("y", "yes")

    def _ask(self, question: str) -> str:
        try:
            return self._questions.ask(question) if self._can_ask else ""
        except EOFError:
            self._can_ask = False
            self._say("")
            return ""

    def _say(self, text: str, style: str = "") -> None:
        show([styled((text, style))], self._console)
