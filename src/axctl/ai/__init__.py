"""Typed AI functions and tool calling. This package imports no provider SDK, and nothing else from `axctl`."""

from axctl.ai.agents import AGENTS, Agent, installed_agents
from axctl.ai.calls import ahandle_tool_calls, handle_tool_calls, is_tool_call_requested
from axctl.ai.errors import (
    AgentError,
    AgentMissing,
    AIError,
    InvalidOutput,
    LoggedOut,
    RateLimited,
    Refused,
    TimedOut,
    ToolError,
    TooLong,
    TooManySteps,
    Truncated,
)
from axctl.ai.functions import AI, AIFunction, make_ai
from axctl.ai.providers import Mode
from axctl.ai.tools import Tool, format_tools, make_tool

__all__ = [
    "AGENTS",
    "AI",
    "AIError",
    "AIFunction",
    "Agent",
    "AgentError",
    "AgentMissing",
    "InvalidOutput",
    "LoggedOut",
    "Mode",
    "RateLimited",
    "Refused",
    "TimedOut",
    "TooLong",
    "TooManySteps",
    "Tool",
    "ToolError",
    "Truncated",
    "ahandle_tool_calls",
    "format_tools",
    "handle_tool_calls",
    "installed_agents",
    "is_tool_call_requested",
    "make_ai",
    "make_tool",
]
