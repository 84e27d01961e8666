"""This package runs agents, and exports ralphkit's whole Python API: what a plug-in needs. See docs/plugins.md."""

from ralphkit.agents.faults import AgentFault, PassingFault
from ralphkit.agents.protocol import Agent, Result, Session
from ralphkit.events import ToolCalled, Usage

__all__ = ["Agent", "AgentFault", "PassingFault", "Result", "Session", "ToolCalled", "Usage"]
