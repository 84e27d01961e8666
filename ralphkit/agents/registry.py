"""The agents by name. Each is imported only when it is used, since an SDK takes a second to load."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from inspect import isabstract
from pathlib import Path
from threading import Lock

from ralphkit.agents.faults import AgentFault
from ralphkit.agents.protocol import Agent
from ralphkit.errors import RalphkitError, suggest
from ralphkit.project.settings.keys import Settings
from ralphkit.project.settings.loading import load_settings, settings_error

_ON_THE_TOOL_LOOP = ("anthropic", "openai", "replay")


def is_built_in(settings: Settings) -> bool:
    """Whether it works through ralphkit's own tools, which show it signs and run `setup` as it goes."""
    return settings.agent in _ON_THE_TOOL_LOOP


def require_known(settings: Settings, root: Path) -> None:
    if settings.agent in (names := _installed().names):
        return
    choices = f"Choose from {', '.join(sorted(names))}; `command` runs any coding CLI."
    problem = f"there is no agent `{settings.agent}`. {suggest(settings.agent, names, choices)}"
    if load_settings(root, settings.plan).agent == settings.agent:
        raise settings_error(root, "agent", problem)
    raise AgentFault(f"--agent: {problem}")


def create_agent(settings: Settings, root: Path) -> Agent:
    require_known(settings, root)
    entry = _installed()[settings.agent]
    try:
        kind = entry.load()
    except RalphkitError:
        raise
    except Exception as error:  # Importing another's code can raise anything.
        raise AgentFault(
            f"The agent `{entry.name}` does not load from {entry.value}: {error}. Mend or reinstall its package."
        ) from None
    if not (isinstance(kind, type) and issubclass(kind, Agent)) or isabstract(kind):
        raise AgentFault(
            f"The agent `{entry.name}`, {entry.value}, must be a subclass of ralphkit.agents.Agent with a `run`."
        )
    return kind(settings, root)


class Agents:
    """A run's one agent, which all jobs share. It is made when it is first needed, and anew for new settings."""

    def __init__(self, root: Path) -> None:
        self._root, self._making = root, Lock()
        self._made: tuple[Settings, Agent] | None = None

    def under(self, settings: Settings) -> Agent:
        with self._making:
            if not (self._made and self._made[0] == settings):
                self._made = settings, create_agent(settings, self._root)
            return self._made[1]


@cache
def _installed() -> EntryPoints:
    return entry_points(group="ralphkit.agents")
