"""`ax mcp`."""

import click


@click.command("mcp")
def command() -> None:
    """Serve the graph to agents: read-only MCP tools on standard input and output."""
    from axctl.mcp.server import build

    build().run()
