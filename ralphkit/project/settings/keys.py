"""Defines the keys of ralphkit.yaml. The text under each is its entry in the schema and in the manual."""

import os
import re
from glob import glob
from pathlib import Path
from typing import Annotated, Literal, cast

import msgspec

from ralphkit.languages import USUAL_TESTS
from ralphkit.languages.preset import OutputFormat
from ralphkit.project.settings.bounds import MOST_JOBS
from ralphkit.project.settings.mcp import McpServer
from ralphkit.project.settings.sandbox import SandboxSettings
from ralphkit.project.settings.subject_template import SubjectTemplate
from ralphkit.project.settings.values import Audit, Duration, Keys, NonEmptyText, Pattern
from ralphkit.text import one_line

# `agent_args` has a plain list under this key.
THE_AGENT = "agent"

Count = Annotated[int, msgspec.Meta(ge=1)]
JobCount = Annotated[int, msgspec.Meta(ge=1, le=MOST_JOBS)]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Dollars = Annotated[float, msgspec.Meta(ge=0)]
BudgetInDollars = Annotated[float, msgspec.Meta(gt=0, le=1e9)]


class Gate(Keys, frozen=True):
    run: NonEmptyText
    """The command. Of several lines, each must pass. Of a pipe, only the last command counts."""
    name: str = ""
    """What views call it"""
    paths: tuple[Pattern, ...] = ()
    """An item runs the gate only if its change touches these, or one of the gate's own tests, scripts or
    settings. The first and last checks run every gate."""
    junit: str | None = None
    """Where the command writes JUnit reports, if not to `$RALPHKIT_JUNIT`: a file, a folder or a glob"""
    network: bool = False
    """Whether it has the network in a sandbox"""
    output: OutputFormat | None = None
    """The format in which the command prints each test's result: that of `go test -json`, of `cargo test`, or TAP"""
    only: NonEmptyText | None = None
    """The command for some test files, whose paths replace `{files}`"""
    inline_tests: bool = False
    """Whether tests inside source files, in Rust and for vitest, also run in their old form after a change edits
    them. They always do with `output: cargo`."""

    @property
    def title(self) -> str:
        return self.name or one_line(self.run, 60)

    @property
    def by_hand(self) -> str:
        """Return the command as an agent can run it, whose own shell may not pass on the runner's variables."""
        return re.sub(r"\$RALPHKIT_JUNIT\b|\$\{RALPHKIT_JUNIT\}", "/tmp/junit.xml", self.run)


class Service(Keys, frozen=True):
    run: NonEmptyText
    """The command, which keeps running, or the shorthand `postgres` or `redis`"""
    ready: NonEmptyText | None = None
    """A command that passes once the service answers"""
    env: dict[str, str] = msgspec.field(default_factory=dict)
    """Variables for the service, the gates and the agent's commands"""
    wait: Duration = Duration("1m")
    """How long it may take to be ready"""


class CommitSettings(Keys, frozen=True):
    subject: SubjectTemplate | None = None
    """A template for each commit's subject, such as `feat: {{ title }}`. `id` is the item's id, and is empty in the
    runner's own commits."""


class Limits(Keys, frozen=True):
    iterations: Count = 100
    """Attempts in a run"""
    attempts: Count = 3
    """Attempts at an item, over all runs, until it is blocked"""
    cost: BudgetInDollars = 25.0
    """Dollars in a run, checked before each model call"""
    time: Duration = Duration("12h")
    """A run, with its pauses. It ends a session, and lets a gate finish."""
    tokens: Count | None = None
    """Tokens in a run, cached ones included"""
    item_cost: BudgetInDollars | None = None
    """Dollars for one item, over all runs. Then it is blocked, with its change kept."""
    item_tokens: Count | None = None
    """Tokens for one item, over all runs"""
    item_time: Duration | None = None
    """Time for one item, over all runs"""
    item_lines: Count = 800
    """Lines of code, tests aside, that the planner aims at for one item. It refuses nothing."""
    session: Duration = Duration("30m")
    """One session"""
    idle: Duration = Duration("10m")
    """Silence from an agent or the API"""
    gate: Duration = Duration("15m")
    """One gate, `setup`, `fix` or tool command"""
    hook: Duration = Duration("2m")
    """One command under `hooks`"""
    proof: Duration = Duration("2m")
    """All the mutants of one change"""
    mutants: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 8
    """Small faults that a change's tests are tried on"""
    prompt: Count = 100_000
    """Tokens in a session's opening prompt"""
    context: Count = 160_000
    """Tokens in a session of a built-in agent, before it hands over"""
    subagents: Annotated[int, msgspec.Meta(ge=1, le=100)] = 4
    """Subagents at a time"""
    signs: Count = 4_000
    """Tokens of signs over one folder, before `ralphkit signs` warns"""
    progress: Count = 4_000
    """Tokens of `progress.txt` in a prompt of `loop`"""
    change_files: Count = 1_000
    """Files that one session may add"""
    change_mb: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 10.0
    """Megabytes that one session may add"""


class Price(Keys, frozen=True):
    input: Dollars
    """Dollars for a million tokens in"""
    output: Dollars
    """For a million out"""
    cache_read: Dollars | None = None
    """For a million that are read from the cache"""
    cache_write: Dollars | None = None
    """For a million that are written to it"""


class Models(Keys, frozen=True):
    plan: str | None = None
    """For planning, audits, acceptance tests, appeals, `spec` and `doctor --fix`"""
    build: str | tuple[NonEmptyText, ...] | None = None
    """For `build` and `loop`. A list is a ladder: each further attempt at an item takes the next model."""
    review: str | None = None
    """For reviews"""
    oracle: str | None = None
    """For advice after the same failure twice, which is asked only if this or `agents.oracle` is set"""
    subagent: str | None = None
    """For the subagents of a built-in agent"""

    def ladder_of(self, role: str) -> tuple[str, ...]:
        """Return the models that are set for a role, of which only `build` can have several."""
        models: str | tuple[str, ...] = getattr(self, role, None) or ()
        return (models,) if isinstance(models, str) else models


class Worker(Keys, frozen=True):
    agent: NonEmptyText | None = None
    """By default the one under `agent`. If that takes no `command` and one is given here, `command`."""
    model: NonEmptyText | None = None
    """Otherwise a role's entry under `models`, then `model` if this is the main agent, and else the agent's own"""
    command: NonEmptyText | None = None
    """For `command` or `acp`, otherwise the one under `command`"""


class Roles(Keys, frozen=True):
    plan: NonEmptyText | Worker | None = None
    """For planning, audits, acceptance tests, appeals, `spec` and `doctor --fix`"""
    build: NonEmptyText | Worker | None = None
    """For `build` and `loop`"""
    review: NonEmptyText | Worker | None = None
    """For reviews"""
    oracle: NonEmptyText | Worker | None = None
    """For advice after the same failure twice"""


def role_of(mode: str) -> str:
    """Return the key under `models` and `agents` for the sessions of this mode."""
    return {"loop": "build", "spec": "plan", "doctor": "plan", "acceptance": "plan"}.get(mode, mode)


class DriftSettings(Keys, frozen=True):
    on_change: Literal["replan", "stop", "ignore"] = "replan"
    """What `build` does when a section has drifted"""
    audit: Audit = Audit("end")
    """When built sections are audited: `end`, `never`, or after this many items"""


class Settings(Keys, frozen=True):
    agent: NonEmptyText = "anthropic"
    """anthropic, openai, claude, codex, gemini, opencode, acp, command, replay, or a plug-in"""
    command: str | None = None
    """What `agent: command` or `agent: acp` runs"""
    api: Literal["bedrock", "vertex", "responses", "chat"] | None = None
    """For `anthropic`, the cloud to go through. For `openai`, the API to speak, otherwise `responses` to OpenAI and
    `chat` to any other server."""
    agent_args: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """More flags for a coding CLI: a list for the one under `agent`, or a list for each by its name"""
    mcp: dict[str, McpServer] = msgspec.field(default_factory=dict)
    """The MCP servers that sessions of a coding CLI or of `acp` may have, by name. Text alone is a `run` or a `url`."""
    replay: str | None = None
    """The script of `agent: replay`"""
    model: NonEmptyText | None = None
    """The model, otherwise the agent's own"""
    models: Models = Models()
    """Another model for a role"""
    agents: Roles = Roles()
    """Another agent for a role: its name, or `agent`, `model` and `command`"""
    fallback: NonEmptyText | Worker | None = None
    """An agent or a model that takes over during a usage limit of three minutes or more, or the keys of a role"""
    effort: Literal[Effort, "none"] | None = None
    """Otherwise `high` for anthropic, and the agent's own. `none` is for a model that takes none. gemini and opencode
    do not get it."""
    prices: dict[str, Price] = msgspec.field(default_factory=dict)
    """By model"""
    specs: NonEmptyText = ""
    """The folder of specs, otherwise `specs` or the one beside the plan"""
    plan: NonEmptyText = ""
    """The plan, in Markdown or JSON, otherwise the one that is found or `fix_plan.md`"""
    leave_out: tuple[NonEmptyText, ...] = ()
    """Headings of the plan whose boxes are not built, such as `Success criteria`"""
    promise: NonEmptyText = "COMPLETE"
    """The word with which the agent ends `loop`"""
    setup: tuple[NonEmptyText, ...] = ()
    """Commands that prepare a workspace"""
    copy: tuple[NonEmptyText, ...] = ()
    """Ignored files that a workspace needs, as globs from the root. They are never committed."""
    fix: tuple[NonEmptyText, ...] = ()
    """Repairs, such as a formatter, that run before the gates. Their exit codes are ignored. Their changes are kept,
    except edits to steering files, and edits that they would also make without the item's change."""
    gates: tuple[Gate, ...] = ()
    """Commands that must pass. `build` needs at least one. A gate that is only text is its `run`."""
    new_packages: bool = False
    """Whether a workspace's package that has tests and no gate must pass the gate that `init` would write for it"""
    services: dict[str, Service] = msgspec.field(default_factory=dict)
    """Servers that the gates and the agent's commands need, by name. A service that is only text is its `run`."""
    workspaces: NonEmptyText | None = None
    """The folder for workspaces, such as `~/ralphkit-workspaces`. The default is `ralphkit/` in your cache folder."""
    commit: CommitSettings = CommitSettings()
    """The form of commit messages"""
    protect: tuple[Pattern, ...] = ()
    """Patterns of files that agents may not change"""
    allow: tuple[Pattern, ...] = ()
    """If set, the only patterns that they may change, besides signs and the plan"""
    tests: tuple[Pattern, ...] = cast("tuple[Pattern, ...]", USUAL_TESTS)
    """Patterns of test files"""
    drift: DriftSettings = DriftSettings()
    """Re-planning and the audit"""
    limits: Limits = Limits()
    """On money, time and size"""
    sandbox: SandboxSettings = SandboxSettings()
    """Its `kind`, or its keys"""
    proof: Literal["require", "report", "off"] = "report"
    """What becomes of a change to source files that no test proves: with `require` it fails, with `report` it lands
    with a remark, and with `off` proof is not tried"""
    acceptance: bool = False
    """Whether a session that cannot see the source writes tests for the sections that are due for an audit"""
    review: bool = False
    """Whether a fresh session reviews each change"""
    jobs: JobCount | None = None
    """How many sessions `plan` and `build` run at once, otherwise 1. A run keeps the number that it started with."""
    tag: bool = False
    """Whether a `build` or `loop` that exits with 0 tags its commit"""
    hooks: dict[str, tuple[NonEmptyText, ...]] = msgspec.field(default_factory=dict)
    """Commands to run, by the name of an event"""

    def model_for(self, mode: str, attempt: int = 1) -> str | None:
        """Return the model for sessions of this mode, or None to leave the choice to the agent."""
        climbed = self.models.ladder_of(role_of(mode))[: attempt if mode == "build" else 1]
        return climbed[-1] if climbed else self.model

    @property
    def own_args(self) -> tuple[str, ...]:
        """Return the further flags for the agent that these settings name."""
        return (*self.agent_args.get(THE_AGENT, ()), *self.agent_args.get(self.agent, ()))

    @property
    def args_by_name(self) -> dict[str, tuple[str, ...]]:
        """Return `agent_args` without a plain list, which is only for the agent under `agent`."""
        return {name: args for name, args in self.agent_args.items() if name != THE_AGENT}

    def effort_or(self, default: Effort | None = None) -> Effort | None:
        """Return the effort to ask a model for, or None to ask for none."""
        return None if self.effort == "none" else self.effort or default

    def models_in_use(self) -> list[str | None]:
        """Return the model of every role, each once. None stands for the agent's own choice."""
        ladders = (self.models.ladder_of(role) or (self.model,) for role in ("build", *Models.__struct_fields__))
        return list(dict.fromkeys(model for ladder in ladders for model in ladder))

    @property
    def workspaces_folder(self) -> Path | None:
        return Path(os.path.expanduser(self.workspaces)) if self.workspaces else None  # noqa: PTH111

    def files_to_copy(self, root: Path) -> list[str]:
        # Before Python 3.13, Path.glob finds only folders for a pattern that ends in `**`.
        found = (glob(name, root_dir=root, recursive=True, include_hidden=True) for name in self.copy)  # noqa: PTH207
        return sorted({Path(path).as_posix() for paths in found for path in paths})
