"""Gemini CLI's settings."""

from axctl.harnesses.wiring import SHARED_SKILLS, Home, Wiring

home = Home("GEMINI_CLI_HOME", "", ".gemini")


class GeminiWiring(Wiring):
    home = home
    aliases = ("gemini-cli",)
    skills = (*SHARED_SKILLS, "{home}/skills", ".gemini/skills")
    hook_settings = (("global", "{home}/settings.json"), ("project", ".gemini/settings.json"))
    events = """SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool BeforeModel AfterModel
        BeforeToolSelection PreCompress Notification""".split()
    own_events = dict.fromkeys(("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"))
    timeout_units_per_second = 1_000
    server_settings = ("{home}/settings.json", ".gemini/settings.json")
    remove_server = "gemini mcp remove"
