"""Where each harness keeps its hooks, MCP servers, skills and agents."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field

from axctl.base import paths
from axctl.base.errors import RefusedError

_SESSION_EVENTS = dict.fromkeys(("SessionStart", "SubagentStart", "Stop", "SubagentStop", "SessionEnd"))


@dataclass(frozen=True)
class Harness:
    name: str
    label: str
    home: str
    skills: str
    # The reviewer agent's file.
    reviewer: str | None = None
    hooks_file: str | None = None
    # Each event, with the tools that it is limited to.
    events: dict[str, str | None] = field(default_factory=dict)
    plugin: str | None = None
    # The first that exists is used.
    mcp_files: tuple[str, ...] = ()
    mcp_key: str = "mcpServers"

    @property
    def is_found(self) -> bool:
        return os.path.isdir(self.home) or bool(shutil.which(self.name))

    @property
    def mcp_file(self) -> str | None:
        return next(iter([*filter(os.path.exists, self.mcp_files), *self.mcp_files]), None)


def known() -> list[Harness]:
    shared_skills, opencode = paths.home(".agents", "skills"), paths.config_home("opencode")
    claude_state = paths.claude_home if os.environ.get("CLAUDE_CONFIG_DIR") else paths.home
    return [
        Harness(
            "claude",
            "Claude Code",
            paths.claude_home(),
            paths.claude_home("skills"),
            reviewer=paths.claude_home("agents", "retro-reviewer.md"),
            hooks_file=paths.claude_home("settings.json"),
            # A command that fails inside a pipe is reported as a success, so PostToolUse is needed too.
            events=_SESSION_EVENTS
            | {"PreToolUse": "*", "PostToolUse": "Bash|Edit|MultiEdit|Write|NotebookEdit", "PostToolUseFailure": "*"},
            mcp_files=(claude_state(".claude.json"),),
        ),
        Harness(
            "codex",
            "Codex",
            paths.codex_home(),
            shared_skills,
            reviewer=paths.codex_home("agents", "retro-reviewer.toml"),
            hooks_file=paths.codex_home("hooks.json"),
            events=_SESSION_EVENTS | {"PreToolUse": "*", "PostToolUse": "Bash|apply_patch"},
            mcp_files=(paths.codex_home("config.toml"),),
            mcp_key="mcp_servers",
        ),
        Harness(
            "opencode",
            "OpenCode",
            opencode,
            shared_skills,
            reviewer=os.path.join(opencode, "agents", "retro-reviewer.md"),
            plugin=os.path.join(opencode, "plugins", "ax.js"),
            mcp_files=(os.path.join(opencode, "opencode.json"), os.path.join(opencode, "opencode.jsonc")),
            mcp_key="mcp",
        ),
        Harness(
            "pi",
            "Pi",
            paths.pi_home(),
            shared_skills,
            plugin=paths.pi_home("extensions", "ax.ts"),
            mcp_files=(paths.pi_home("mcp.json"),),
        ),
        Harness(
            "cursor",
            "Cursor",
            paths.home(".cursor"),
            paths.home(".cursor", "skills"),
            reviewer=paths.home(".cursor", "agents", "retro-reviewer.md"),
        ),
    ]


def chosen(names: Sequence[str] = ()) -> list[Harness]:
    """Those named; with no names, those on this machine."""
    wanted = {"claude" if name == "claude-code" else name for name in map(str.lower, names)}
    choices = [harness.name for harness in known()]
    if unknown := sorted(wanted - set(choices)):
        raise RefusedError(f"Unknown agent {', '.join(unknown)}. The agents are: {', '.join(choices)}")
    return [harness for harness in known() if (harness.name in wanted if names else harness.is_found)]
