"""ax only reads oh-my-pi, so this says no more than what moves its sessions."""

from axctl.harnesses.wiring import Home, Wiring


class OmpWiring(Wiring):
    home = Home(None, ".omp/agent")
    variables = ("XDG_DATA_HOME",)
    relative_variables = ("PI_CONFIG_DIR",)
