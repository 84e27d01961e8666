"""Shows past attempts and what came of them, as text or JSON."""

from collections.abc import Iterator
from datetime import datetime

from rich.text import Text

from ralphkit.commands.log import History, LoggedAttempt
from ralphkit.journal.records import SessionRecord
from ralphkit.project.plan.item import State
from ralphkit.text import escape_control_characters, one_line
from ralphkit.views.lines import command_mark
from ralphkit.views.terminal import dollars, styled

_COLOURS = {"landed": "green", "failed": "red", "blocked": "yellow", "reverted": "yellow", "unfinished": "dim"}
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
    found = ("state", "explanation", "change", "transcripts", "diff", "put_back", "put_back_diff")
    rulings = [{"heading": each.heading, "outcome": each.outcome} for each in logged.record.sessions if each.outcome]
    return {**recorded, **{key: getattr(logged, key) for key in found}, "rulings": rulings}


def log_table(history: History) -> Iterator[Text]:
    """Yield one line for each recent attempt, at whichever item, and for each appeal, audit or plan among them."""
    if not history.attempts:
        yield styled("No attempt has been made in this checkout.")
    if earlier := history.attempts[:-_MOST_ATTEMPTS]:
        yield styled((f"{len(earlier):,} earlier attempts are left out. --json has them.", "dim"))
    recent = history.attempts[-_MOST_ATTEMPTS:]
    since = recent[0].record.time if earlier else ""
    rows = [
        (it.record.time, _heading(it) + styled(f"  {one_line(it.explanation or it.record.title, 100)}"))
        for it in recent
    ]
    others = [it for it in history.other_sessions if it.time >= since][-_MOST_ATTEMPTS:]
    rows += ((it.time, _when(it.time) + _ruling(it, 100)) for it in others)
    yield from (line for _, line in sorted(rows, key=lambda row: row[0]))


def log_lines(history: History) -> Iterator[Text]:
    """Yield the attempts at one item in detail, and the ways to go on with it."""
    if item := history.item:
        yield styled((f"{item.id} {one_line(item.title, 200)}", "bold"), f": {item.state}")
    for logged in history.attempts:
        yield from _attempt_lines(logged)
    if item and (reason := _why_blocked(history)):
        yield styled("\n", ("Blocked: ", "bold yellow"), reason)
        yield styled((f"  ralphkit retry {item.id} [ANSWER]", "cyan"), "  reopens it")
    if item and history.kept:
        yield from [styled("")] * (item.state == State.OPEN)
        yield styled((f"  ralphkit retry {item.id} [ANSWER] --resume", "cyan"), "  goes on from its kept change")
        yield styled((f"  git cherry-pick -n {history.kept}", "cyan"), "  brings that into your checkout")


def _attempt_lines(logged: LoggedAttempt) -> Iterator[Text]:
    attempt = logged.record
    yield styled("\n") + _heading(logged) + styled((f"  {dollars(attempt.cost)}" if attempt.cost.known else "", "dim"))
    if logged.explanation:
        yield styled(f"  {logged.explanation}", (f"  ({attempt.kind})" if attempt.kind else "", "dim"))
    for line in (attempt.detail or logged.output).splitlines()[-_LINES_OF_DETAIL:]:
        yield styled((f"    {line[:300]}".rstrip(), "dim"))
    for command in (each for each in attempt.commands if each.purpose):
        yield styled("  ") + command_mark(command) + styled(f"{command.stage} {command.name}, {command.purpose}")
    yield from (styled("  ") + _ruling(each, 300) for each in attempt.sessions if each.outcome)
    remarks = attempt.why_red_gates_passed, *attempt.remarks_besides_rulings
    yield from (styled(("  ! ", "yellow"), remark) for remark in remarks if remark)
    if logged.state == "blocked" and attempt.block and attempt.block.reason != attempt.reason:
        yield styled((f"  {attempt.block.item} was then blocked: ", "yellow"), attempt.block.reason)
    yield from (styled(("  transcript ", "dim"), path) for path in logged.transcripts)
    yield from _change_lines(("  change     ", "dim"), logged.change, logged.diff)
    yield from _change_lines(("  put back   ", "yellow"), logged.put_back, logged.put_back_diff)


def _change_lines(label: tuple[str, str], ref: str | None, diff: str) -> Iterator[Text]:
    if ref:
        yield styled(label, f"git show {ref}")
    yield from (styled(f"    {line}") for line in escape_control_characters(diff).splitlines())


def _heading(logged: LoggedAttempt) -> Text:
    attempt, state = logged.record, (f"{logged.state:10}", _COLOURS[logged.state])
    return _when(attempt.time) + styled((", ".join(attempt.items), "cyan"), f" attempt {attempt.attempt}  ", state)


def _when(time: str) -> Text:
    return styled((f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}  ", "dim"))


def _ruling(session: SessionRecord, width: int) -> Text:
    return styled((one_line(session.heading, 100), "magenta"), f"  {one_line(session.outcome, width)}".rstrip())


def _why_blocked(history: History) -> str | None:
    if history.item and history.item.state == State.BLOCKED:
        return " ".join(history.item.values("blocked")) or "its box is marked, with no reason"
    return None
