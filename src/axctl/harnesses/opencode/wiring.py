"""OpenCode's settings."""

from axctl.harnesses.wiring import SHARED_SKILLS, Home, Wiring, with_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.userfiles.definitions import Root

home = Home("XDG_CONFIG_HOME", ".config", "opencode")


class OpenCodeWiring(Wiring):
    home = home
    variables = ("XDG_DATA_HOME",)
    relative_variables = ("OPENCODE_DB",)
    skills = (
        *SHARED_SKILLS,
        *("{home}/skill", "{home}/skills", ".opencode/skill", ".opencode/skills"),
        *("~/.claude/skills", ".claude/skills"),
    )
    agents = ("{home}/agents", ".opencode/agents")
    script = "{home}/plugins/ax.js"
    script_folders = ("{home}/plugin", "{home}/plugins", ".opencode/plugin", ".opencode/plugins")
    server_settings = ("{home}/opencode.json", "{home}/opencode.jsonc", "opencode.json", "opencode.jsonc")
    servers_key = "mcp"

    def server_entry(self, command: list[str], variables: dict[str, str]) -> "dict[str, Any]":
        return {"type": "local", "command": command, **({"environment": variables} if variables else {})}

    def agent_file(self, fields: dict[str, str], body: str) -> tuple[str, str]:
        return f"{fields['name']}.md", with_header({"mode": "subagent", "description": fields["description"]}, body)

    def definition_roots(self, name: str, kind: str, root: str | None) -> "list[Root]":
        found = super().definition_roots(name, kind, root)
        return [one._replace(source=name) if "/.opencode/skill" in one.path else one for one in found]
