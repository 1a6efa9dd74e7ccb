"""Copilot CLI's settings."""

from axctl.harnesses.wiring import SESSION_EVENTS, SHARED_SKILLS, Configured, Home, Wiring, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

home = Home("COPILOT_HOME", ".copilot")


class CopilotWiring(Wiring):
    home = home
    aliases = ("copilot-cli",)
    skills = (*SHARED_SKILLS, "{home}/skills", ".github/skills", ".claude/skills")
    hook_settings = (
        ("global", "{home}/hooks/ax.json"),
        ("global", "{home}/hooks/*.json"),
        ("project", ".github/hooks/ax.json"),
        ("project", ".github/hooks/*.json"),
    )
    # It has camel-case names too. Under these it sends payloads close to the common shape.
    own_events = SESSION_EVENTS | dict.fromkeys(("PreToolUse", "PostToolUse", "PostToolUseFailure", "PreCompact"))
    events = tuple(own_events)
    has_groups, hooks_version, timeout_key = False, 1, "timeoutSec"
    fails_closed = True
    server_settings = ("{home}/mcp-config.json",)
    server_type = "local"
    remove_server = "copilot mcp remove"

    def server_entry(self, command: list[str], variables: dict[str, str]) -> "dict[str, Any]":
        return super().server_entry(command, variables) | {"tools": ["*"]}

    def plugins(self, root: str | None = None) -> list[Configured]:
        path = home("settings.json")
        return [Configured(name, "user", path) for name, is_on in setting(path, "enabledPlugins").items() if is_on]
