"""This package runs agents, and exports all of ralphkit's public Python names, which docs/plugins.md explains."""

from ralphkit.agents.faults import AgentFault, PassingFault
from ralphkit.agents.protocol import Agent, Result, Session
from ralphkit.events import ToolCalled, Usage

__all__ = ["Agent", "AgentFault", "PassingFault", "Result", "Session", "ToolCalled", "Usage"]
