"""The agents by name. Each is imported only when it is used, since an SDK takes a second to load."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from ralphkit.agents.protocol import Agent, AgentFault
from ralphkit.errors import suggest
from ralphkit.project.settings import Settings, load_settings, settings_error


@dataclass(frozen=True)
class AgentKind:
    factory: str
    # Whether it works through ralphkit's own tools, which show it signs as it comes to their folders.
    meets_signs: bool

    def create(self, settings: Settings, root: Path) -> Agent:
        agent: Agent = resolve_name(self.factory)(settings, root)
        return agent


KINDS = {
    "anthropic": AgentKind("ralphkit.agents.anthropic:AnthropicAgent", meets_signs=True),
    "command": AgentKind("ralphkit.agents.command:CommandAgent", meets_signs=False),
    "replay": AgentKind("ralphkit.agents.replay:ReplayAgent", meets_signs=True),
}


def agent_kind(settings: Settings, root: Path) -> AgentKind:
    if kind := KINDS.get(settings.agent):
        return kind
    choices = f"Choose from {', '.join(KINDS)}; `command` runs any coding CLI."
    problem = f"there is no agent `{settings.agent}`. {suggest(settings.agent, KINDS, choices)}"
    if load_settings(root).agent == settings.agent:
        raise settings_error(root, "agent", problem)
    raise AgentFault(f"--agent: {problem}")
