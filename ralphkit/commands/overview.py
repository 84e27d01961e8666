"""Gathers all that the dashboard and the report show."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ralphkit.commands.review.review import Review
from ralphkit.commands.review.weak_proof import Weaknesses, weaknesses_of
from ralphkit.commands.status import ProjectStatus, status_of
from ralphkit.commands.trace import Trace, trace_sections
from ralphkit.cost import Cost
from ralphkit.errors import Exit
from ralphkit.events import now
from ralphkit.journal.figures import FailingFolder, cost_by_item, failing_folders
from ralphkit.journal.landed_changes import reverted_commits
from ralphkit.journal.reader import Journal
from ralphkit.journal.records import AttemptRecord, JobActivity, SessionRecord
from ralphkit.journal.transcripts import Transcript, read_transcript
from ralphkit.journal.waits import Wait
from ralphkit.project.plan.checks import find_problems, plan_warnings
from ralphkit.project.plan.item import Item
from ralphkit.project.project import Project
from ralphkit.system.files import leads_out
from ralphkit.system.git.commit_diffs import diffs_of_commits
from ralphkit.system.git.repository import Repository
from ralphkit.system.state.control import Control
from ralphkit.system.state.folder import StateFolder
from ralphkit.system.state.hints import Hint, hints_by_file
from ralphkit.system.user_files import MOST_BYTES

_CONDITION_AFTER = {Exit.ERROR: "failed", Exit.NEEDS_PERSON: "needs you", Exit.DRIFT: "needs you"}


class Overview:
    """Holds a project's state at one moment. Besides the journal, each part is read only when a page asks for it."""

    def __init__(self, repository: Repository, journal: Journal | None = None) -> None:
        self.repository, self._state = repository, StateFolder(repository.root)
        control, self.time = Control(self._state), now()
        before = control.run_state()
        self.journal = (journal or Journal()).catch_up(self._state)
        # A run that starts or ends while the journal is being read must not look as if it was killed.
        self.run_state = before if (after := control.run_state()) == "idle" else after

    @property
    def condition(self) -> str:
        """Return the run's state in finer words than `run_state`, such as `pausing`, `waiting` or `killed`."""
        if self.run_state == "paused":
            is_waiting_itself = any(wait.job is None and not wait.seconds for wait in self.waits)
            return "paused" if is_waiting_itself and all(self.wait_of(job) for job, _ in self.jobs) else "pausing"
        if self.run_state == "running" and self.waits:
            return "waiting"
        if self.run_state == "idle" and self.journal.started:
            finished = self.journal.finished
            return _CONDITION_AFTER.get(finished["exit_code"], "idle") if finished else "killed"
        return self.run_state

    @cached_property
    def waits(self) -> list[Wait]:
        return self.journal.waits.at(self.time) if self.run_state != "idle" else []

    def wait_of(self, job: int | None) -> Wait | None:
        return self.journal.waits.holding_up(job, self.time)

    @cached_property
    def plan_faults(self) -> list[str]:
        """Return the faults in the plan that would stop a build, and then the warnings about it."""
        plan = self.project.plan
        return [*map(str, find_problems(self.project, plan.items)), *plan_warnings(plan)]

    @cached_property
    def hints(self) -> dict[str, Hint]:
        """Return the hints that no attempt has taken yet, by their names."""
        return {file.stem: hint for file, hint in hints_by_file(self._state, self.project.plan.path).items()}

    @cached_property
    def project(self) -> Project:
        return Project.load(self.repository)

    @cached_property
    def status(self) -> ProjectStatus:
        return status_of(self._state, self.project.plan, self.journal, self.run_state, self.review)

    @cached_property
    def review(self) -> Review:
        return Review(self.repository, self.project, self.journal)

    @cached_property
    def traces(self) -> dict[str, Trace]:
        """Return the trace of each section, by its ref."""
        has_any = self.project.specs.sections or self.project.links.removed
        return {trace.spec: trace for trace in trace_sections(self.repository, None, self.project)} if has_any else {}

    @cached_property
    def weaknesses(self) -> Weaknesses:
        return weaknesses_of(self.traces.values(), self.review)

    @cached_property
    def costs(self) -> dict[str, Cost]:
        """Return what has been spent on each item, by its id."""
        return cost_by_item(self._own_attempts)

    @cached_property
    def failing_folders(self) -> list[FailingFolder]:
        return failing_folders(self.journal.attempts, self.project.signs)

    @cached_property
    def attempts_at(self) -> dict[str, list[AttemptRecord]]:
        """Return the attempts at each item, by its id."""
        by_item: dict[str, list[AttemptRecord]] = {}
        for attempt in self._own_attempts:
            for id in attempt.items:
                by_item.setdefault(id, []).append(attempt)
        return by_item

    @cached_property
    def _own_attempts(self) -> list[AttemptRecord]:
        return [each for each in self.journal.attempts if each.is_of(self.project.plan)]

    @cached_property
    def landed_by(self) -> dict[str, AttemptRecord]:
        """Return the attempt that landed each commit, by the commit's hash."""
        commits = self.journal.landed.by_commit
        return {each.change: each for each in self.journal.attempts if each.change and each.change in commits}

    @cached_property
    def section_counts(self) -> Counter[str]:
        """Count the sections in each state."""
        return Counter(trace.state for trace in self.traces.values())

    @property
    def jobs(self) -> list[tuple[int | None, JobActivity]]:
        """Return the working jobs with their numbers, ignoring any that a killed run has left in the journal."""
        return sorted(self.journal.jobs.items(), key=lambda pair: pair[0] or 0) if self.run_state != "idle" else []

    def verdict_of(self, attempt: AttemptRecord) -> str:
        is_running = any(each is attempt for _, job in self.jobs for each in job.attempts)
        return "running" if is_running and attempt.verdict == "unfinished" else attempt.state(self.reverted)

    @cached_property
    def reverted(self) -> set[str]:
        return reverted_commits(self.repository, self.journal.landed)

    def state_of(self, item: Item) -> str:
        """Return an item's state in the plan, or `running` while a job is at it."""
        tried = self.attempts_at.get(item.id)
        return "running" if tried and self.verdict_of(tried[-1]) == "running" else item.state.value

    def diffs(self, changes: Sequence[str]) -> dict[str, str]:
        """Return the diff of each change, without the files that the runner itself updates."""
        return diffs_of_commits(self.repository.git, changes, without=self.project.bookkeeping)

    def text_of(self, path: str) -> str | None:
        """Return a file's text, or None if the file is missing, too large or outside the project."""
        file = self.repository.root / path
        is_readable = file.is_file() and not leads_out(self.repository.root, file) and file.stat().st_size <= MOST_BYTES
        return file.read_text("utf-8", "replace") if is_readable else None

    def transcript_of(self, session: SessionRecord, most: int) -> Transcript | None:
        """Return a session's transcript, shortened to about `most` characters, or None if it is gone."""
        found = read_transcript(self.repository.root / session.transcript)
        return found and found.within(most, session.transcript)
