"""Follows the events of a run to know what each of its jobs is doing, and whose attempt a command or a cost is."""

import msgspec

from ralphkit.cost import Cost
from ralphkit.journal.attempts import Attempts
from ralphkit.journal.records import VERIFIED_AGAIN, CommandRecord, Entry, JobActivity, SessionRecord


class Jobs:
    def __init__(self, command: str, attempts: Attempts) -> None:
        self._command, self._attempts = command, attempts
        # The key None stands for the run itself, and for the job of a run that has only one.
        self.by_number: dict[int | None, JobActivity] = {}

    def start_session(self, session: SessionRecord, number: int | None) -> None:
        job = self.by_number.setdefault(number, JobActivity("", session.time))
        job.session, job.command, job.last_words = session, "", ""

    def follow(self, event: Entry) -> None:
        time, number, latest = event["time"], event.get("job"), self._attempts.latest
        job = self.by_number.get(number) or JobActivity("", time)
        match event["event"]:
            case "attempt_started":
                attempt = self._attempts.all[-1]
                self.by_number[number] = JobActivity(f"{attempt.item} {attempt.title}", time, [attempt])
            case "verifying":
                attempts = list({latest[id].number: latest[id] for id in event["items"] if id in latest}.values())
                self.by_number[number] = JobActivity(event["text"], time, attempts, purpose=VERIFIED_AGAIN)
            case "phase_started":
                self.by_number[number] = JobActivity(event["text"], time)
            case "job_idle":
                self.by_number.pop(number, None)
            case "run_finished":
                self.by_number = {}
            case "usage" if job.session:
                job.session.cost += Cost.of(event["cost_usd"])
            case "command_started":
                job.command, job.last_words = f"{event['stage']} {event['name']}", ""
                self.by_number[number] = job
            case "notice" if event["old_forms"]:
                job.purpose = f"with the old form of {event['old_forms']}"
            case "command_finished":
                purpose = "" if event["stage"] in ("proof", "review") else job.purpose
                for attempt in job.attempts:
                    attempt.commands.append(msgspec.convert(event | {"purpose": purpose}, CommandRecord))
            case "tool_called":
                job.last_words = f"{event['tool']} {event['subject']}"
            case "agent_said" | "agent_output":
                job.last_words = event["text"]
            # In `loop` the job goes on, since its gates run after its commit.
            case "item_landed" | "item_blocked" | "attempt_failed" if number is None and self._command == "build":
                self.by_number.pop(number, None)
        if number is not None:  # The run itself works only while its jobs are idle.
            self.by_number.pop(None, None)
