"""Defines the events that the journal, `--json` and the terminal all show. docs/events.md lists their keys."""

import json
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec

from ralphkit.keys import redact
from ralphkit.text import one_line

# The arguments that best describe a tool call, across the tools of all agents. The first that a call has is shown.
_SUBJECT_ARGUMENTS = (
    "command",
    "pattern",
    "question",
    "path",
    "file_path",
    "filePath",
    "dir_path",
    "url",
    "query",
    "description",
)


def now() -> str:
    """Return the current time in UTC, as ISO 8601."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event"):
    time: str = msgspec.field(default_factory=now)
    # The number of the job. It is set only in a run of several jobs.
    job: int | msgspec.UnsetType = msgspec.UNSET

    @property
    def tag(self) -> str:
        """Return the event's name, such as `run_started`."""
        return str(self.__struct_config__.tag)

    def to_json(self) -> str:
        """Return the event as one line of JSON, with secret keys redacted."""
        return redact(json.dumps(msgspec.to_builtins(self)))


Emit = Callable[[Event], None]


class Counts(msgspec.Struct, frozen=True):
    """Holds how many of the plan's items are in each state."""

    open: int
    done: int
    blocked: int

    @property
    def total(self) -> int:
        return self.open + self.done + self.blocked


class RunStarted(Event, frozen=True, tag="run_started"):
    command: str
    branch: str
    agent: str
    agent_detail: str
    gates: list[str]
    limits: dict[str, float]
    counts: Counts
    dry_run: bool = False
    sandbox: str = ""
    jobs: int = 1
    cluster: str | None = None
    format: int = 1
    plan: str = ""


class Planned(Event, frozen=True, tag="planned"):
    goal: str
    added: list[str]
    changed: list[str]
    dropped: list[str]
    titles: dict[str, str]
    counts: Counts
    # This is the text of the `phase_started` whose session drafted the edit, since several may run at once.
    phase: str = ""


class DriftFound(Event, frozen=True, tag="drift_found"):
    findings: list[dict[str, str]]
    action: str


class AttemptStarted(Event, frozen=True, tag="attempt_started"):
    item: str
    title: str
    attempt: int
    counts: Counts
    # For a group, these are the ids of all its items, of which `item` is the first.
    items: list[str] | msgspec.UnsetType = msgspec.UNSET


class AttemptFailed(Event, frozen=True, tag="attempt_failed"):
    item: str
    attempt: int
    stage: str
    kind: str | None
    reason: str
    detail: str
    ref: str | None
    files: list[str] = msgspec.field(default_factory=list)


class ItemLanded(Event, frozen=True, tag="item_landed"):
    item: str
    title: str
    commit: str
    files: list[str]
    counts: Counts


class Survivor(msgspec.Struct, frozen=True):
    """Describes a small fault that was put into a change, and that none of its tests noticed."""

    path: str
    line: int
    fault: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.fault}"


class ProofFound(Event, frozen=True, tag="proof_found"):
    """Tells what the tests of a change that has just landed were shown to notice. `Proof` explains the fields."""

    item: str
    tests: list[str]
    died: int
    survivors: list[Survivor]
    objection: str
    doubt: str
    obstacle: str


class ItemBlocked(Event, frozen=True, tag="item_blocked"):
    item: str
    title: str
    reason: str
    ref: str | None
    counts: Counts


class Waiting(Event, frozen=True, tag="waiting"):
    reason: str
    seconds: float | None


class RunFinished(Event, frozen=True, tag="run_finished"):
    exit_code: int
    message: str
    counts: Counts
    iterations: int
    tokens: int
    cost_usd: float | None
    seconds: float
    remarks: list[str] = msgspec.field(default_factory=list)
    # These are the unticked items that a build is not to build, each with its `id`, `title` and `reason`.
    left_out: list[dict[str, str]] = msgspec.field(default_factory=list)
    # This is the sum of the costs that are known, even if `cost_usd` is None.
    known_cost_usd: float | msgspec.UnsetType = msgspec.UNSET


def _event_names_defined_so_far() -> tuple[str, ...]:
    return tuple(str(kind.__struct_config__.tag) for kind in Event.__subclasses__())


STABLE_EVENTS = _event_names_defined_so_far()
# The events below are experimental.


class Notice(Event, frozen=True, tag="notice"):
    """Tells the user something in passing. The fields after `text` tell the journal what its words mean."""

    text: str
    # This is true if it is what the runner has made of its job's latest session, such as an appeal.
    is_ruling: bool = False
    # The commands that follow run with the old form of these files, which are listed in words.
    old_forms: str = ""


class Remark(Event, frozen=True, tag="remark"):
    """Reports something that a person should look over, though it did not stop the run."""

    kind: str
    item: str | None
    text: str

    def __str__(self) -> str:
        return f"{self.item}: {self.text}" if self.item else self.text


class PhaseStarted(Event, frozen=True, tag="phase_started"):
    text: str


class Verifying(Event, frozen=True, tag="verifying"):
    """Announces that the commands that follow verify these items' existing changes, with no new session."""

    items: list[str]
    text: str


class ChangeKept(Event, frozen=True, tag="change_kept"):
    """Says where the work of an item's latest attempt is now, whatever becomes of the attempt."""

    item: str
    ref: str | None
    # This ref has the edits that were refused, which the kept change lacks.
    put_back: str | None = None


class AttemptStopped(Event, frozen=True, tag="attempt_stopped"):
    """Says why an attempt has neither landed nor failed, as after a conflict or at a limit."""

    item: str
    reason: str
    # This is set if its change has moved to another ref since `change_kept`.
    ref: str | None = None

    @classmethod
    def by(cls, item: str, cause: BaseException, ref: str | None = None) -> "AttemptStopped":
        """Return the event for an attempt that an exception has ended. That of Ctrl-C has no message."""
        return cls(item, str(cause) or "Interrupted.", ref)


class Shipped(Event, frozen=True, tag="shipped"):
    """Reports a push, a tag, or a pull request that was opened or updated."""

    text: str


class JobIdle(Event, frozen=True, tag="job_idle"):
    pass


class WaitEnded(Event, frozen=True, tag="wait_ended"):
    """Reports that the run itself waits no longer, which the events of its jobs would not show."""


class WouldBuild(Event, frozen=True, tag="would_build"):
    """Names an item that a dry run would build."""

    item: str
    title: str
    prompt_tokens: int


class ItemAdded(Event, frozen=True, tag="item_added"):
    item: str
    title: str


class SessionStarted(Event, frozen=True, tag="session_started"):
    mode: str
    item: str | None
    prompt_tokens: int
    transcript: str
    # This names the agent and the model, if the settings give this kind of session more than one, or one of its own.
    worker: str = ""


class AgentSaid(Event, frozen=True, tag="agent_said"):
    text: str


class AgentOutput(Event, frozen=True, tag="agent_output"):
    """Carries a sample of what an outside agent is printing. The session's transcript has the rest."""

    text: str


class ToolCalled(Event, frozen=True, tag="tool_called"):
    tool: str
    subject: str

    @classmethod
    def of(cls, tool: str, arguments: object) -> "ToolCalled":
        """Return the event for a tool call, with the argument that best describes the call as its subject."""
        given = arguments if isinstance(arguments, dict) else {}
        return cls(
            one_line(tool, 50), one_line(str(next((given[key] for key in _SUBJECT_ARGUMENTS if key in given), "")), 200)
        )


class SignShown(Event, frozen=True, tag="sign_shown"):
    """Reports that a sign, such as a folder's `AGENT.md`, was shown to the agent during its session."""

    path: str


class Usage(Event, frozen=True, tag="usage"):
    """Reports what one model call used. `input_tokens` leaves out cached tokens, and an unknown cost is None."""

    cost_usd: float | None
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens

    def plus(self, other: "Usage", times: int = 1) -> "Usage":
        """Return this usage with `other` added `times` times. Both costs must be known, since None counts as zero."""
        return Usage(
            (self.cost_usd or 0) + times * (other.cost_usd or 0),
            self.input_tokens + times * other.input_tokens,
            self.output_tokens + times * other.output_tokens,
            self.cache_read_tokens + times * other.cache_read_tokens,
            self.cache_write_tokens + times * other.cache_write_tokens,
        )


class CommandStarted(Event, frozen=True, tag="command_started"):
    stage: str
    name: str


class CommandFinished(Event, frozen=True, tag="command_finished"):
    stage: str
    name: str
    passed: bool
    seconds: float
    output: str = ""
    # This is true if the run was stopped before the command had ended.
    is_cut_off: bool = False
    # This is set if the result is poor but does not fail the change, whatever `passed` is. It says why.
    warning: str = ""


EVENT_NAMES = _event_names_defined_so_far()
