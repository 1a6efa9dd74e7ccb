"""Skills, commands and agents: what is installed, and what earns its keep."""
