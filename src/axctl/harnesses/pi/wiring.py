"""Pi's settings."""

from axctl.harnesses.wiring import SHARED_SKILLS, Home, Wiring

home = Home("PI_CODING_AGENT_DIR", ".pi/agent")


class PiWiring(Wiring):
    home = home
    variables = ("PI_CODING_AGENT_SESSION_DIR",)
    skills = (*SHARED_SKILLS, "{home}/skills", ".pi/skills")
    script = "{home}/extensions/ax.ts"
    server_settings = ("{home}/mcp.json",)
