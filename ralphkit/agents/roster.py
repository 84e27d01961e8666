"""Decides which agent and model take a session: by its role, by its attempt, and by who is at a usage limit."""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from msgspec.structs import asdict, replace

from ralphkit.agents.protocol import Agent
from ralphkit.agents.registry import create_agent, installed_agents
from ralphkit.errors import InputError, suggest
from ralphkit.project.settings.keys import Models, Roles, Settings, Worker, role_of
from ralphkit.project.settings.loading import settings_error
from ralphkit.system.process.clock import awake_seconds

# Each role and the fallback may have an agent of its own.
_MOST_AGENTS = len(Roles.__struct_fields__) + 2
_RUN_A_COMMAND = ("command", "acp")
_AGENTS_BY_ACP = ("copilot", "cursor", "kiro", "droid")
_WORDS_FOR_NONE = ("none", "false", "off", "no")


@dataclass(frozen=True)
class Assignment:
    """Holds the agent that takes a session, and that session's settings, which name just one model for it."""

    agent: Agent
    settings: Settings
    model: str | None

    @property
    def name(self) -> str:
        command = self.settings.command if self.settings.agent in _RUN_A_COMMAND else None
        return f"{f'`{command}`' if command else self.settings.agent}{f' with {self.model}' if self.model else ''}"


class Roster:
    """Holds a run's agents, which all jobs share. Each is made on first use, and again when its settings change."""

    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, Lock()
        self._agents: list[Agent] = []
        # By name, this is when each assignment that is at a usage limit may be tried again.
        self._resting_until: dict[str, float] = {}
        # These are the names of fallbacks that have failed. One that has a role of its own is still tried for that.
        self.given_up: set[str] = set()

    def candidates(self, settings: Settings, mode: str, attempt: int = 1, model: str | None = None) -> list[Assignment]:
        """Return who is to take a session, and then any fallback. `model` is the one that the item asks for."""
        own = settings_of(settings, mode)
        first = self._assigned(own, mode, model or own.model_for(mode, attempt))
        if not (spare := _settings_of_fallback(settings, self._root)):
            return [first]
        fallback = self._assigned(spare, mode, spare.model)
        return [first] if fallback.name == first.name else [first, fallback]

    def everyone(self, settings: Settings) -> dict[str, Agent]:
        """Return each agent that may work, by what it is there for. Making them shows their faults at no cost."""
        for role, worker in asdict(settings.agents).items():
            _require_installed(self._root, f"agents.{role}", worker)
        for name in settings.args_by_name:
            _require_installed(self._root, f"agent_args.{name}", name)
        others = settings_of_others(settings, self._root)
        main = self._agent_for(_of_main_agent(settings))
        return {"": main, **{purpose: self._other_agent(purpose, each) for purpose, each in others.items()}}

    def seconds_of_rest(self, assignment: Assignment) -> float:
        return max(0, self._resting_until.get(assignment.name, 0) - awake_seconds())

    def rest(self, assignment: Assignment, seconds: float) -> None:
        self._resting_until[assignment.name] = awake_seconds() + seconds

    def has_come_back(self, assignment: Assignment) -> bool:
        """Say, just once, that an assignment's usage limit is over."""
        return not self.seconds_of_rest(assignment) and bool(self._resting_until.pop(assignment.name, None))

    def _assigned(self, settings: Settings, mode: str, model: str | None) -> Assignment:
        is_building = role_of(mode) == "build"
        own = replace(settings, models=replace(settings.models, build=model)) if is_building else settings
        return Assignment(self._agent_for(settings), own, model)

    def _other_agent(self, purpose: str, settings: Settings) -> Agent:
        """Return a role's agent or the fallback. An agent that asks for a model knows only of the main one's key."""
        try:
            return self._agent_for(settings)
        except InputError as error:
            if "`model" not in error.problem:
                raise
            key = purpose if purpose == "fallback" else f"agents.{purpose}"
            example = f"`{purpose}: {{agent: {settings.agent}, model: NAME}}`"
            raise settings_error(self._root, key, f"{error.problem} Here it goes into {example}.") from None

    def _agent_for(self, settings: Settings) -> Agent:
        with self._lock:
            agent = next((each for each in self._agents if each.settings == settings), None)
            agent = agent or create_agent(settings, self._root)
            self._agents = [agent, *(each for each in self._agents if each is not agent)][:_MOST_AGENTS]
            return agent


def settings_of(settings: Settings, mode: str) -> Settings:
    """Return the settings as the agent of this mode's sessions sees them: with only the models that are its own."""
    if not (worker := _worker_of(settings, role := role_of(mode))):
        return _of_main_agent(settings)
    models = (worker.model,) if worker.model else settings.models.ladder_of(role)
    theirs = _handed_to(settings, replace(worker, model=next(iter(models), None)))
    return replace(theirs, models=Models(build=models)) if models[1:] else theirs


def settings_of_others(settings: Settings, root: Path) -> dict[str, Settings]:
    """Return the settings of each agent but the main one, by its role or as `fallback`."""
    others = {role: settings_of(settings, role) for role in Roles.__struct_fields__ if _worker_of(settings, role)}
    return others | ({"fallback": spare} if (spare := _settings_of_fallback(settings, root)) else {})


def _worker_of(settings: Settings, role: str) -> Worker | None:
    """Return who has been given a role. A script plays every role, so that no model runs."""
    worker = getattr(settings.agents, role, None) if settings.agent != "replay" else None
    return Worker(worker) if isinstance(worker, str) else worker


def _of_main_agent(settings: Settings) -> Settings:
    given_away = [role for role in Roles.__struct_fields__ if _worker_of(settings, role)]
    return replace(settings, models=replace(settings.models, **dict.fromkeys(given_away))) if given_away else settings


def _handed_to(settings: Settings, worker: Worker) -> Settings:
    agent = worker.agent or ("command" if worker.command and settings.agent not in _RUN_A_COMMAND else settings.agent)
    is_main = agent == settings.agent and (agent not in _RUN_A_COMMAND or worker.command in (None, settings.command))
    return replace(
        settings,
        agent=agent,
        command=worker.command or settings.command,
        model=worker.model or (settings.model if is_main else None),
        models=Models(),
        agent_args=settings.agent_args if is_main else settings.args_by_name,
    )


def _settings_of_fallback(settings: Settings, root: Path) -> Settings | None:
    if not (spare := settings.fallback) or settings.agent == "replay":
        return None
    if isinstance(spare, str):
        if spare.lower() in _WORDS_FOR_NONE:
            problem = f"`{spare}` names no agent and no model. To have no fallback, take the line out."
            raise settings_error(root, "fallback", problem)
        if spare in _AGENTS_BY_ACP:
            remedy = "Write {agent: acp, command: …}, with the command that starts its ACP mode."
            raise settings_error(root, "fallback", f"`{spare}` runs through the Agent Client Protocol. {remedy}")
        # A mistyped agent would otherwise be tried as a model, and only in the middle of the night.
        is_an_agent = spare in installed_agents() or (spare.isalpha() and suggest(spare, installed_agents(), ""))
        spare = Worker(agent=spare) if is_an_agent else Worker(model=spare)
    _require_installed(root, "fallback", spare)
    return _handed_to(settings, spare)


def _require_installed(root: Path, key: str, worker: Worker | str | None) -> None:
    if (name := worker.agent if isinstance(worker, Worker) else worker) and name not in installed_agents():
        remedy = suggest(name, installed_agents(), f"Choose from {', '.join(installed_agents())}.")
        raise settings_error(root, key, f"there is no agent `{name}`. {remedy}")
