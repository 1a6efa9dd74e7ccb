"""Cursor's settings."""

from axctl.harnesses.wiring import SHARED_SKILLS, Home, Wiring

home = Home(None, ".cursor")


class CursorWiring(Wiring):
    home = home
    variables = ("XDG_CONFIG_HOME", "CURSOR_CONFIG_DIR")
    skills = (*SHARED_SKILLS, "{home}/skills", ".cursor/skills", "~/.claude/skills", ".claude/skills")
    agents = ("{home}/agents", ".cursor/agents")
    hook_settings = (("global", "{home}/hooks.json"), ("project", ".cursor/hooks.json"))
    events = """sessionStart sessionEnd preToolUse postToolUse postToolUseFailure subagentStart subagentStop
        beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit
        beforeSubmitPrompt preCompact stop afterAgentResponse afterAgentThought beforeTabFileRead
        afterTabFileEdit""".split()
    own_events = dict.fromkeys(
        "sessionStart beforeSubmitPrompt preCompact preToolUse postToolUse postToolUseFailure stop sessionEnd".split()
    )
    has_groups, handler_type, hooks_version = False, None, 1
    server_settings = ("{home}/mcp.json", ".cursor/mcp.json")
