"""Shows past attempts and what came of them, as text or JSON."""

from collections.abc import Iterator
from datetime import datetime

from rich.text import Text

from ralphkit.commands.log import History, LoggedAttempt
from ralphkit.journal.records import AttemptRecord
from ralphkit.project.plan.item import State
from ralphkit.text import escape_control_characters, one_line
from ralphkit.views.terminal import styled

_COLOURS = {"landed": "green", "failed": "red", "blocked": "yellow", "unfinished": "dim"}
_MOST_ATTEMPTS = 50
_LINES_OF_DETAIL = 30


def log_data(history: History) -> dict[str, object]:
    return {
        "attempts": list(map(_attempt_data, history.attempts)),
        "blocked": _why_blocked(history),
        "kept": history.kept,
    }


def _attempt_data(logged: LoggedAttempt) -> dict[str, object]:
    keys = ("item", "title", "attempt", "time", "verdict", "kind", "reason", "detail", "remarks")
    recorded = {key: getattr(logged.record, key) for key in keys}
    return {**recorded, "change": logged.change, "transcripts": logged.transcripts, "diff": logged.diff}


def log_table(history: History) -> Iterator[Text]:
    """Yield one line for each recent attempt, at whichever item."""
    if not history.attempts:
        yield styled("No attempt has been made in this checkout.")
    if earlier := history.attempts[:-_MOST_ATTEMPTS]:
        yield styled((f"{len(earlier):,} earlier attempts are left out. --json has them.", "dim"))
    for attempt in (each.record for each in history.attempts[-_MOST_ATTEMPTS:]):
        words = attempt.title if attempt.verdict in ("landed", "unfinished") else attempt.reason
        yield _heading(attempt) + styled(f"  {one_line(words, 100)}")


def log_lines(history: History) -> Iterator[Text]:
    """Yield the attempts at one item in detail, and the ways to go on with it."""
    if item := history.item:
        yield styled((f"{item.id} {one_line(item.title, 200)}", "bold"), f": {item.state}")
    for logged in history.attempts:
        attempt = logged.record
        yield styled("\n") + _heading(attempt)
        if attempt.reason:
            yield styled(f"  {attempt.reason}", (f"  ({attempt.kind})" if attempt.kind else "", "dim"))
        yield from (
            styled((f"    {line[:300]}".rstrip(), "dim")) for line in attempt.detail.splitlines()[-_LINES_OF_DETAIL:]
        )
        yield from (styled(("  ! ", "yellow"), remark) for remark in attempt.remarks)
        yield from (styled(("  transcript ", "dim"), path) for path in logged.transcripts)
        if logged.change:
            yield styled(("  change     ", "dim"), f"git show {logged.change}")
        yield from (styled(f"    {line}") for line in escape_control_characters(logged.diff).splitlines())
    if item and (reason := _why_blocked(history)):
        yield styled("\n", ("Blocked: ", "bold yellow"), reason)
        yield styled((f"  ralphkit retry {item.id} [ANSWER]", "cyan"), "  reopens it")
    if item and history.kept:
        yield from [styled("")] * (item.state == State.OPEN)
        yield styled((f"  ralphkit retry {item.id} [ANSWER] --resume", "cyan"), "  goes on from its kept change")
        yield styled((f"  git cherry-pick -n {history.kept}", "cyan"), "  brings that into your checkout")


def _heading(attempt: AttemptRecord) -> Text:
    time = datetime.fromisoformat(attempt.time).astimezone()
    verdict = (f"{attempt.verdict:10}", _COLOURS[attempt.verdict])
    ids = ", ".join(attempt.items)
    return styled((f"{time:%Y-%m-%d %H:%M}  ", "dim"), (ids, "cyan"), f" attempt {attempt.attempt}  ", verdict)


def _why_blocked(history: History) -> str | None:
    if history.item and history.item.state == State.BLOCKED:
        return " ".join(history.item.values("blocked")) or "its box is marked, with no reason"
    return None
