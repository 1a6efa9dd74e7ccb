"""Claude Code's settings."""

import os

from axctl.base import paths
from axctl.harnesses.wiring import SESSION_EVENTS, Configured, Home, Wiring, setting, with_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.userfiles.definitions import Root

home = Home("CLAUDE_CONFIG_DIR", ".claude")


class ClaudeWiring(Wiring):
    home = home
    aliases = ("claude-code",)
    skills = ("{home}/skills", ".claude/skills")
    agents = ("{home}/agents", ".claude/agents")
    commands = ("{home}/commands", ".claude/commands")
    hook_settings = (
        ("global", "{home}/settings.json"),
        ("project", ".claude/settings.json"),
        ("local", ".claude/settings.local.json"),
    )
    events = """PreToolUse PostToolUse PermissionRequest UserPromptSubmit SessionStart SessionEnd Stop SubagentStart
        SubagentStop PreCompact PostCompact PostToolUseFailure PostToolBatch PermissionDenied UserPromptExpansion
        Notification Setup StopFailure TeammateIdle TaskCreated TaskCompleted ConfigChange CwdChanged FileChanged
        InstructionsLoaded WorktreeCreate WorktreeRemove Elicitation ElicitationResult Interrupt PreModelSwitch
        PostModelSwitch DirectoryAdded MessageDisplay PreSkillShellCommand""".split()
    # A command that fails inside a pipe is reported as a success, so PostToolUse is needed for those too.
    own_events = SESSION_EVENTS | {
        "PreToolUse": "*",
        "PostToolUse": "Bash|Monitor|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUseFailure": "*",
        "PreCompact": None,
    }
    server_type = "stdio"
    remove_server, disable_plugin = "claude mcp remove", "claude plugin disable"

    def server_files(self, root: str | None = None) -> list[str]:
        if root:
            return [os.path.join(root, ".mcp.json")]
        return [(home if self.environment() else paths.home)(".claude.json")]

    def mcp_servers(self, root: str | None = None) -> list[Configured]:
        [state] = self.server_files()
        project = setting(state, "projects", root) if root else {}
        local = project.get("mcpServers")
        found = super().mcp_servers(root)
        found += [Configured(name, "local", state) for name in (local if isinstance(local, dict) else ())]
        lists = (project.get(key) for key in ("disabledMcpServers", "disabledMcpjsonServers"))
        turned_off = [name for names in lists if isinstance(names, list) for name in names]
        return [server for server in found if server.name not in turned_off]

    def plugins(self, root: str | None = None) -> list[Configured]:
        """Named `plugin@marketplace`. A narrower scope overrides a wider one."""
        found = {
            name: is_on and Configured(name, file.scope.replace("global", "user"), file.path)
            for file in self.hook_files("claude", root)
            for name, is_on in setting(file.path, "enabledPlugins").items()
        }
        return list(filter(None, found.values()))

    def agent_file(self, fields: dict[str, str], body: str) -> tuple[str, str]:
        return f"{fields['name']}.md", with_header(fields, body)

    def definition_roots(self, name: str, kind: str, root: str | None) -> "list[Root]":
        from axctl.userfiles.definitions import Root, plugin_roots

        scope = "project" if root else "user"
        folders = self.resolved({"skill": self.skills, "agent": self.agents, "command": self.commands}[kind], root)
        found = [Root(kind, kind if kind == "command" else scope, scope, path, root) for path in folders]
        return found if root or kind == "agent" else [*found, *plugin_roots(home("plugins", "cache"), kind)]
