"""All of ralphkit's public Python surface: what an agent that plugs in needs. docs/plugins.md explains it."""

from ralphkit.agents.faults import AgentFault, PassingFault
from ralphkit.agents.protocol import Agent, Result, Session
from ralphkit.events import ToolCalled, Usage

__all__ = ["Agent", "AgentFault", "PassingFault", "Result", "Session", "ToolCalled", "Usage"]
