"""Follows the events of a run to name each appeal, audit, plan and review, and to note what came of it."""

from ralphkit.journal.records import Entry, SessionRecord
from ralphkit.text import listing, one_line

# The terminal announces each session of these modes with a phase.
_MODES_WITH_A_PHASE = ("plan", "oracle", "acceptance", "spec", "doctor")
_IF_NOTHING_CHANGED = {
    "audit": "It found nothing missing.",
    "second_audit": "It found nothing missing.",
    "order": "It put the items in one order.",
}


class Rulings:
    def __init__(self, command: str) -> None:
        self._command = command
        # These two are by the number of the job.
        self._phases: dict[int | None, str] = {}
        self._latest: dict[int | None, SessionRecord] = {}
        # These planning sessions wait for the commit of their draft. They are by their phase, the earliest first.
        self._drafts: dict[str, SessionRecord] = {}

    def add(self, session: SessionRecord, job: int | None) -> None:
        self._latest[job] = session
        if session.mode in _MODES_WITH_A_PHASE:
            session.phase = self._phases.get(job, "")
        if session.mode == "plan" and not session.item:
            self._drafts[session.phase] = session

    def follow(self, event: Entry) -> None:
        match event["event"]:
            case "phase_started":
                self._phases[event.get("job")] = event["text"]
            case "planned" if self._drafts and event["goal"] not in ("appeal", "prune"):
                # Without an error, drafts are committed in the order in which they were begun.
                phase = event["phase"] if event["phase"] in self._drafts else next(iter(self._drafts))
                self._drafts.pop(phase).ruling = _edits_in_words(event)
            case "run_finished":
                # `drift` reports what its audits have drafted, and so uses a draft without committing it.
                is_used = self._command == "drift" and not event["exit_code"]
                ending = event["message"] if is_used else f"The run ended with its draft unused. {event['message']}"
                for session in self._drafts.values():
                    session.ruling = session.ruling or ending
            case _ if latest := self._latest.get(event.get("job")):
                _follow_session(latest, event)


def _follow_session(session: SessionRecord, event: Entry) -> None:
    is_open_appeal = (
        session.mode == "plan" and session.item and session.item == event.get("item") and not session.ruling
    )
    match event["event"]:
        case "agent_said":
            session.last_words = event["text"]
        case "notice" if event["is_ruling"]:
            session.ruling = event["text"]
        case "remark" if is_open_appeal and event["kind"] in ("appeal", "ticked"):
            session.ruling = event["text"]
        case "item_blocked" if is_open_appeal:
            session.ruling = f"{session.item} is blocked: {event['reason']}"
        case "command_finished" if event["stage"] == session.mode == "review":
            refusal = f"It did not pass the change. {session.last_words}"
            session.ruling = "It passed the change." if event["passed"] else refusal


def _edits_in_words(planned: Entry) -> str:
    def named(ids: list[str]) -> str:
        return listing(ids) if ids[1:] else f"{ids[0]} ({one_line(planned['titles'].get(ids[0], ''), 80)})"

    edits = [f"{verb} {named(planned[verb])}" for verb in ("added", "changed", "dropped") if planned[verb]]
    if not edits:
        return _IF_NOTHING_CHANGED.get(planned["goal"], "It left the plan as it was.")
    return f"It {', and '.join(edits)}."
