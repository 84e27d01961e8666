"""Follows events to know what was noted about each commit that has landed: its remarks and its proof."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from ralphkit.events import ProofFound, Remark
from ralphkit.journal.records import Entry
from ralphkit.project.trailers import Landing

# These kinds of remark are about one change. They are in the order of their risk, each with its name for a reviewer.
RISKS = {
    "red": "red gate",
    "unverified": "unverified",
    "unproven": "unproven",
    "unchecked": "unchecked",
    "rewritten": "rewritten test",
    "vanished": "vanished test",
    "dropped": "dropped test",
    "assumed": "assumption",
    "dependency": "new dependency",
    "appeal": "granted on appeal",
    "survivor": "weak tests",
    "ungated": "no gate",
    "steering": "edits another plan",
    "abrupt": "abrupt end",
}
# A commit is announced within this time of its making.
_MOST_SECONDS_TO_ANNOUNCE = 60


@dataclass
class LandingRecord:
    """Holds what the journal says of one commit, under the hash that the commit had when it landed."""

    commit: str
    time: str
    title: str
    # The command is `build`, or `loop`, whose commits are for no item.
    command: str
    # This is the time at which its run started.
    run: str
    remarks: list[Remark] = field(default_factory=list)
    proof: ProofFound | None = None


class LandingRecords:
    def __init__(self) -> None:
        self.by_commit: dict[str, LandingRecord] = {}
        self._by_item = defaultdict[str, list[LandingRecord]](list)
        self._run: Entry = {}
        # These two are by item. A remark that comes before its item lands, as a ruling on appeal does, waits for that.
        self._just_landed: dict[str, LandingRecord] = {}
        self._early_remarks = defaultdict[tuple[str, str], list[Remark]](list)

    def follow(self, event: Entry) -> None:
        match event["event"]:
            case "run_started":
                self._run, self._just_landed = event, {}
            case "attempt_started":
                for id in event.get("items") or [event["item"]]:
                    self._just_landed.pop(id, None)
            case "item_landed" if self._run:
                new = LandingRecord(
                    event["commit"], event["time"], event["title"], self._run["command"], self._run["time"]
                )
                self._just_landed[event["item"]] = record = self.by_commit.setdefault(new.commit, new)
                self._by_item[event["item"]].append(record)
                record.remarks += self._early_remarks.pop(self._key_of(event), [])
                if not self._run["gates"]:
                    self._add_remark("unverified", event, "Its run started with no gates.")
            case "attempt_failed" if self._run.get("command") == "loop" and event["item"] in self._just_landed:
                self._add_remark("red", event, f"After its commit, {event['reason']}.")
            case "attempt_failed":  # What lands for this item will come from another session.
                waiting = self._early_remarks[self._key_of(event)]
                waiting[:] = [remark for remark in waiting if remark.kind != "abrupt"]
            case "proof_found" if event["item"] in self._just_landed:
                self._just_landed[event["item"]].proof = msgspec.convert(event, ProofFound)
            case "remark" if event["item"] and event["kind"] in RISKS:
                landed = self._just_landed.get(event["item"])
                remarks = landed.remarks if landed else self._early_remarks[self._key_of(event)]
                remarks.append(msgspec.convert(event, Remark))

    def _add_remark(self, kind: str, event: Entry, text: str) -> None:
        """Note a risk that follows from an event, on the commit that has just landed for the event's item."""
        self._just_landed[event["item"]].remarks.append(Remark(kind, event["item"], text, time=event["time"]))

    def _key_of(self, event: Entry) -> tuple[str, str]:
        return self._run.get("plan", ""), event["item"]

    def record_of(self, landing: Landing) -> LandingRecord | None:
        """Find a landing's record. After a rebase or an amendment, it is known by its item and its time."""

        def seconds_apart(record: LandingRecord) -> float:
            return abs(datetime.fromisoformat(record.time).timestamp() - int(landing.authored))

        near = (each for each in self._by_item.get(landing.item, ()) if seconds_apart(each) < _MOST_SECONDS_TO_ANNOUNCE)
        return self.by_commit.get(landing.commit) or min(near, key=seconds_apart, default=None)
