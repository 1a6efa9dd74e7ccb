"""Codex's settings."""

from axctl.harnesses.wiring import SESSION_EVENTS, SHARED_SKILLS, Configured, Home, Wiring, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from axctl.userfiles.definitions import Root
    from axctl.userfiles.hook_entries import HookEntry

home = Home("CODEX_HOME", ".codex")


class CodexWiring(Wiring):
    home = home
    skills = (*SHARED_SKILLS, "{home}/skills", ".codex/skills")
    agents = ("{home}/agents", ".codex/agents")
    hook_settings = (
        ("global", "{home}/hooks.json"),
        ("global", "{home}/config.toml"),
        ("project", ".codex/hooks.json"),
    )
    events = """PreToolUse PostToolUse PermissionRequest UserPromptSubmit SessionStart SessionEnd Stop SubagentStart
        SubagentStop PreCompact PostCompact Interrupt""".split()
    own_events = SESSION_EVENTS | {"PreToolUse": "*", "PostToolUse": "Bash|apply_patch", "PreCompact": None}
    end_timeout_seconds = 3
    approval = (
        'Start `codex` and approve the hooks under "Hooks need review". '
        "Until then Codex silently skips any that is new, changed or in another position."
    )
    server_settings = ("{home}/config.toml", ".codex/config.toml")
    servers_key = "mcp_servers"
    remove_server = "codex mcp remove"

    def unapproved_events(self, hooks: "Sequence[HookEntry]") -> list[str]:
        from axctl.harnesses.codex.trust import is_trusted

        approvals = setting(home("config.toml"), "hooks", "state")
        return [hook.event for hook in hooks if not is_trusted(hook, approvals)]

    def plugins(self, root: str | None = None) -> list[Configured]:
        path = home("config.toml")
        listed = setting(path, "plugins").items()
        return [Configured(name, "user", path) for name, one in listed if isinstance(one, dict) and one.get("enabled")]

    def agent_file(self, fields: dict[str, str], body: str) -> tuple[str, str]:
        header = "".join(f'{key} = "{fields[key]}"\n' for key in ("name", "description"))
        return f"{fields['name']}.toml", f"{header}developer_instructions = '''{body}'''\n"

    def definition_roots(self, name: str, kind: str, root: str | None) -> "list[Root]":
        found = super().definition_roots(name, kind, root)
        if found and not root:
            found.append(found[-1]._replace(path=home("skills", ".system"), is_writable=False))
        return found
